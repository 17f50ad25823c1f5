package dev.onceguard.record;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SenderFormatTest {
    /** The most that a handler, a gateway and a bean method have. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "APPLICATION TENANT CREDENTIALS SESSION HANDLER",
                "APPLICATION TENANT CREDENTIALS HANDLER PLACE",
                "APPLICATION TENANT LOGIN ARGUMENTS"
            })
    void aSenderComesBackWholeFromThirtyBytes(String parts) throws IOException {
        for (int i = 0; i < 20; i++) {
            Sender sender = Sender.NONE;
            for (String part : parts.split(" ", -1)) {
                sender = sender.with(Sender.Part.valueOf(part), i == 0 ? List.of() : List.of(part + i));
            }
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            sender.write(new DataOutputStream(bytes));

            assertThat(bytes.size()).isLessThanOrEqualTo(i == 0 ? 2 : 30);
            assertThat(Sender.read(ByteBuffer.wrap(bytes.toByteArray()))).isEqualTo(sender);
        }
    }
}
