package dev.onceguard.record.legacy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.record.Bytes;
import dev.onceguard.record.Keyring;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.OperationRecord.Hold;
import dev.onceguard.record.OperationRecord.Mark;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.record.RecordFormat;
import dev.onceguard.record.StepFormat;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.zip.CRC32;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Reads the body of a row of format 2: a journal, a page, or the bar under a step's old name. */
@RequiredArgsConstructor
final class FormatTwo {
    private static final Phase[] PHASES = {
        Phase.FORWARD, Phase.UNDOING, Phase.FINISHED, Phase.DONE, Phase.FREE, Phase.CANCELLED, Phase.LATE
    };

    /** Its marks. The first kept a paused instance of 0.2.0 from running a step, and the others are today's. */
    private enum OldMark {
        BARS_OLD_STEPS,
        REPORTED,
        DIVERGED,
        KEPT_FAILURE,
        CANCELLING,
        LAST_TRY
    }

    private final Keyring keys;

    OperationRecord record(RecordId id, Slot.Row row) {
        ByteBuffer body = ByteBuffer.wrap(row.body());
        if (id.isStep() && row.owner().equals(Slot.Row.NOBODY)) {
            return bar(id, row, body);
        }
        OperationRecord headed = RecordFormat.headed(id, row, open("heading " + id.opaque(), body));
        Assert.isTrue(headed != null, "It is damaged");
        OperationRecord whole =
                Bytes.unlessDamaged(() -> whole(requireNonNull(headed), open("journal " + id.opaque(), body)));
        return requireNonNullElse(whole, headed);
    }

    /** One that has replaced a step's record in doubt has that one's fingerprint and number of calls. */
    private static OperationRecord bar(RecordId id, Slot.Row row, ByteBuffer body) {
        return !body.hasRemaining()
                ? OperationRecord.vacant(id).build()
                : OperationRecord.vacant(id)
                        .submission(new Submission(id, "", "", "", Digest.read(body)))
                        .tries(body.getInt())
                        .phase(Phase.FORWARD)
                        .hold(Hold.IN_DOUBT)
                        .expiresAt(row.age() + row.life())
                        .build();
    }

    private static @Nullable OperationRecord whole(OperationRecord headed, @Nullable ByteBuffer in) {
        if (in == null) {
            return null;
        }
        OperationRecord journal = headed.toBuilder()
                .submission(headed.submission().withRequest(Digest.read(in)))
                .phase(Bytes.constant(in, PHASES))
                .hold(Bytes.constant(in, Hold.values()))
                .marks(Bytes.marks(in, OldMark.values()).stream()
                        .filter(mark -> mark != OldMark.BARS_OLD_STEPS)
                        .map(mark -> Mark.valueOf(mark.name()))
                        .collect(Collectors.toUnmodifiableSet()))
                .round(in.getInt())
                .tries(in.getInt())
                .retention(in.getLong())
                .keptUntil(in.getLong())
                .pagesUntil(in.getLong())
                .failure(Bytes.text(in))
                .token(new Slot.Token(Bytes.text(in), in.getLong()))
                .answer(StepFormat.payload(in))
                .answerUntil(in.getLong())
                .plan(plan(in))
                .entries(StepFormat.entries(in))
                .build();
        return journal.submission().id().isToken() && journal.phase() != Phase.CANCELLED
                ? journal
                : journal.withToken(null);
    }

    /** It begins with the name of its method, which its business type stands for now. */
    private static OperationRecord.@Nullable Plan plan(ByteBuffer in) {
        if (in.get() == 0) {
            return null;
        }
        Bytes.text(in);
        return new OperationRecord.Plan(StepFormat.payload(in), in.getLong(), in.getInt());
    }

    byte @Nullable [] page(UUID page, Slot.Row row) {
        ByteBuffer content = open("page " + page, ByteBuffer.wrap(row.body()));
        return content == null ? null : content.array();
    }

    /** Takes the next envelope from the body. Returns null if it is sealed and no key opens it. */
    private @Nullable ByteBuffer open(String name, ByteBuffer body) {
        byte kind = body.get();
        byte[] content = Bytes.take(body, body.getInt());
        CRC32 sum = new CRC32();
        sum.update(name.getBytes(UTF_8));
        sum.update(kind);
        sum.update(content);
        Assert.isTrue(body.getInt() == (int) sum.getValue(), "It is damaged");
        byte[] opened = kind == 'p' ? content : keys.open(content, 0, name);
        return opened == null ? null : ByteBuffer.wrap(opened);
    }
}
