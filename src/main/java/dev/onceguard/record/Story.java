package dev.onceguard.record;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is kept of an operation that has ended, so that support can say what became of it.
 *
 * @param last its record as it was at the end. Only what {@link #write} lists is kept, so no result and no argument
 * @param endedAt in epoch milliseconds
 */
public record Story(OperationRecord last, RecordState end, long endedAt) {
    private static final int MOST_STEPS = 100;

    /** Whether it has called a step and has not simply succeeded at its first try, or has been acted on. */
    private static boolean isWorthTelling(OperationRecord last, boolean succeeded) {
        return last.history().acts() > 0
                || (!last.entries().isEmpty()
                        && (last.tries() > 1
                                || !succeeded
                                || !last.history().events().isEmpty())
                        && !last.steps().isEmpty());
    }

    /** Returns null unless this write settles an operation that is to keep its story. */
    static @Nullable Story of(OperationRecord before, OperationRecord after, long now) {
        OperationRecord last = requireNonNullElse(after.last(), after);
        return !after.isUnderWay()
                        && isWorthTelling(last, after.hasSucceeded())
                        && !isSettled(before, now)
                        && isSettled(after, now)
                ? new Story(last, RecordState.of(after, now), System.currentTimeMillis())
                : null;
    }

    private static boolean isSettled(OperationRecord record, long now) {
        return !record.isUnderWay() && !RecordState.of(record, now).isListed;
    }

    boolean isSameAs(Story other) {
        return endedAt == other.endedAt && last.owner().equals(other.last.owner());
    }

    void write(DataOutputStream out) throws IOException {
        Submission first = last.submission();
        Bytes.writeTexts(out, first.id().name(), first.type(), first.key(), first.caller());
        out.write(first.request().bytes());
        Bytes.write(out, last.owner());
        Bytes.write(out, last.phase());
        out.writeLong(last.startedAt());
        out.writeLong(last.began());
        out.writeInt(last.round());
        out.writeInt(last.tries());
        Forwarded forwarded = last.forwarded();
        Bytes.writeTexts(out, last.failure(), forwarded == null ? "" : forwarded.text());
        NoticeFormat.write(out, last.reason(), List.of());
        last.history().write(out);
        List<StepEntry> steps = last.steps();
        Map<String, StepEntry> kept = new LinkedHashMap<>();
        steps.subList(Math.max(0, steps.size() - MOST_STEPS), steps.size())
                .forEach(step -> kept.put(step.name(), step.withResult(Payload.NONE)));
        byte[] entries = Bytes.of(own -> StepFormat.write(own, EntryLog.of(List.of(), kept)));
        out.writeInt(entries.length);
        out.write(entries);
        Bytes.writeTexts(out, end.name());
        out.writeLong(endedAt);
    }

    static Story read(ByteBuffer in) {
        RecordId id = new RecordId(Bytes.text(in));
        Submission first = new Submission(id, Bytes.text(in), Bytes.text(in), Bytes.text(in), Digest.read(in));
        OperationRecord last = OperationRecord.vacant(id)
                .submission(first)
                .owner(Bytes.uuid(in))
                .phase(Bytes.constant(in, OperationRecord.Phase.values()))
                .startedAt(in.getLong())
                .began(in.getLong())
                .round(in.getInt())
                .tries(in.getInt())
                .failure(Bytes.text(in))
                .forwarded(Forwarded.read(Bytes.text(in)))
                .reason(NoticeFormat.reason(in))
                .notices(NoticeFormat.events(in, first))
                .history(History.read(in))
                .entries(StepFormat.entries(ByteBuffer.wrap(Bytes.take(in, in.getInt()))))
                .build();
        return new Story(last, RecordState.valueOf(Bytes.text(in)), in.getLong());
    }
}
