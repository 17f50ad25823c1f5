package dev.onceguard.record;

import dev.onceguard.store.Answer;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The bytes of what steps add to a record, which docs/formats.md lists: entries, payloads and the plan. */
public final class StepFormat {
    private StepFormat() {}

    /** Its recent entries, and the last of its pages. */
    static void write(DataOutputStream out, EntryLog log) throws IOException {
        UUID page = log.lastPage();
        out.writeInt(page == null ? 0 : 1);
        if (page != null) {
            Bytes.write(out, page);
        }
        out.writeInt(log.recent().size());
        for (StepEntry entry : log.recent().values()) {
            Bytes.writeTexts(out, entry.name());
            Bytes.write(out, entry.state());
            Bytes.write(out, entry.marks());
            out.writeInt(entry.calls());
            Bytes.write(out, entry.caller());
            out.writeLong(entry.beganAt());
            out.writeLong(entry.endedAt());
            write(out, entry.result());
        }
    }

    /** They come last, in a record as on a page. */
    public static EntryLog entries(ByteBuffer in) {
        List<UUID> pages = new ArrayList<>();
        for (int count = in.getInt(); count > 0; count--) {
            pages.add(Bytes.uuid(in));
        }
        Map<String, StepEntry> entries = new LinkedHashMap<>();
        for (int count = in.getInt(); count > 0; count--) {
            StepEntry entry = new StepEntry(
                    Bytes.text(in),
                    Bytes.constant(in, StepEntry.State.values()),
                    Bytes.marks(in, StepEntry.Mark.values()),
                    in.getInt(),
                    Bytes.uuid(in),
                    in.getLong(),
                    in.getLong(),
                    payload(in));
            entries.put(entry.name(), entry);
        }
        Bytes.requireEnd(in);
        return EntryLog.of(pages, entries);
    }

    static void write(DataOutputStream out, OperationRecord.@Nullable Plan plan) throws IOException {
        out.writeBoolean(plan != null);
        if (plan != null) {

            write(out, plan.arguments());
            out.writeLong(plan.deadline());
            out.writeInt(plan.tries());
        }
    }

    static OperationRecord.@Nullable Plan plan(ByteBuffer in) {
        return in.get() == 0 ? null : new OperationRecord.Plan(payload(in), in.getLong(), in.getInt());
    }

    static void write(DataOutputStream out, Payload payload) throws IOException {
        UUID page = payload.page();
        out.writeInt(page == null ? payload.bytes().bytes().length : -1);
        if (page == null) {
            out.write(payload.bytes().bytes());
        } else {
            Bytes.write(out, page);
        }
    }

    public static Payload payload(ByteBuffer in) {
        int length = in.getInt();
        return length == -1 ? new Payload(Answer.NONE, Bytes.uuid(in)) : Payload.of(new Answer(Bytes.take(in, length)));
    }
}
