package dev.onceguard.store.swap;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.record.RecordState;
import dev.onceguard.record.Submission;
import dev.onceguard.spi.Reading;
import dev.onceguard.spi.Row;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The bytes that other stores keep, spelt out as docs/formats.md lists them. Every later release must open these. */
class RowFormatTest {
    private static final Instant NOW = Instant.ofEpochMilli(0x1000);
    private static final UUID OWNER = new UUID(1, 2);
    private static final Digest REQUEST = new Digest(3, 4);
    private static final String OWNER_HEX = "0000000000000001 0000000000000002 ";
    private static final String REQUEST_HEX = "0000000000000003 0000000000000004 ";

    static Stream<Arguments> samples() {
        var attempt =
                new RecordView.Attempted(new Submission(new RecordId("n"), "t", "\ud800", "c", REQUEST), OWNER, 2, 5);
        return Stream.of(
                Arguments.of(
                        new RowContent(Slot.EMPTY, Map.of(OWNER, 0x10L)),
                        "01 01 " + OWNER_HEX + "0000000000001010 0000000000001000 2d"),
                Arguments.of(
                        new RowContent(new Slot.Token("HI", 0x10), Map.of()),
                        "01 00 0000000000001010 54 00000004 00480049"),
                Arguments.of(
                        new RowContent(new Slot.Done(REQUEST, "s", new Answer(new byte[] {'J', '1'}), 0x10), Map.of()),
                        "01 00 0000000000001010 44 " + REQUEST_HEX + "00000002 0073 00000002 4a31"),
                Arguments.of(
                        new RowContent(
                                new Slot.Owned(RecordState.IN_DOUBT, attempt, "", 6, 0x10, 7, new Slot.Token("v", 8)),
                                Map.of()),
                        "01 00 0000000000001010 55 " + REQUEST_HEX + "00000000"
                                + " 00000002 006e 00000002 0074 00000002 d800 00000002 0063 " + OWNER_HEX
                                + "00000002 0000000000000005 0000000000001006 0000000000000007"
                                + " 00000002 0076 0000000000000008"));
    }

    @ParameterizedTest
    @MethodSource("samples")
    void eachKindIsWrittenAndReadAsItsSample(RowContent content, String hex) {
        byte[] data = HexFormat.of().parseHex(hex.replace(" ", ""));
        Row row = new Row("version", data, NOW.plusMillis(0x10), content.slot() instanceof Slot.Owned, null);

        assertThat(content.toRow("version", NOW)).isEqualTo(row);
        assertThat(RowContent.of(new Reading(row, NOW))).isEqualTo(content);
    }
}
