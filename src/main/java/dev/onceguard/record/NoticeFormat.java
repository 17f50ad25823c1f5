package dev.onceguard.record;

import dev.onceguard.OperationEnded;
import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.OperationEnded.StepEnd;
import dev.onceguard.OperationEnded.StepState;
import dev.onceguard.Operations;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The bytes of a record's reason and events, which docs/formats.md lists. The API's constants are stored by name. */
final class NoticeFormat {
    private NoticeFormat() {}

    static void write(DataOutputStream out, @Nullable Reason reason, List<OperationEnded> events) throws IOException {
        Bytes.writeTexts(out, reason == null ? "" : reason.name());
        out.writeInt(events.size());
        for (OperationEnded event : events) {
            Bytes.write(out, event.id());
            Bytes.writeTexts(out, event.state().name(), event.reason().name());
            out.writeInt(event.steps().size());
            for (StepEnd step : event.steps()) {
                Bytes.writeTexts(out, step.name(), step.state().name(), step.derivedKey());
            }
        }
    }

    static @Nullable Reason reason(ByteBuffer in) {
        String name = Bytes.text(in);
        return name.isEmpty() ? null : Reason.valueOf(name);
    }

    static List<OperationEnded> events(ByteBuffer in, Submission of) {
        List<OperationEnded> events = new ArrayList<>(0);
        for (int count = in.getInt(); count > 0; count--) {
            events.add(new OperationEnded(
                    Bytes.uuid(in),
                    of.type(),
                    of.caller(),
                    of.key(),
                    Operations.State.valueOf(Bytes.text(in)),
                    Reason.valueOf(Bytes.text(in)),
                    steps(in)));
        }
        return events;
    }

    private static List<StepEnd> steps(ByteBuffer in) {
        List<StepEnd> steps = new ArrayList<>();
        for (int count = in.getInt(); count > 0; count--) {
            steps.add(new StepEnd(Bytes.text(in), StepState.valueOf(Bytes.text(in)), Bytes.text(in)));
        }
        return List.copyOf(steps);
    }
}
