package dev.onceguard.record;

import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * What has gone wrong with an operation and what people have done about it. It has no result, no argument and no exception's message.
 *
 * @param acts how often it has been acted on, which no limit on the events forgets
 * @param events oldest first
 */
public record History(int acts, List<Event> events) {
    public static final History EMPTY = new History(0, List.of());
    private static final int MOST_EVENTS = 30;

    /** The order is stored. */
    public enum Kind {
        FAILED,
        UNDO_FAILED,
        /** A result that an operator gave does not fit its step. */
        RESULT_REFUSED,
        ACTED
    }

    /**
     * One thing that has happened, or the last of several that were alike.
     *
     * @param step empty if it concerns the work as a whole
     * @param what the class of a failure's root cause, the member that does not fit, or the resolution
     * @param who the name of whoever has acted, or empty
     * @param at in epoch milliseconds
     * @param tries the operation's, by then
     */
    public record Event(Kind kind, String step, String what, String who, long at, int tries, int times) {
        private boolean isFailure() {
            return kind == Kind.FAILED || kind == Kind.UNDO_FAILED;
        }
    }

    /** A try notes each kind of trouble once for a step, so this is safe to apply twice. */
    public static OperationRecord troubled(OperationRecord record, Kind kind, String step, String what, long now) {
        History history = record.history();
        Predicate<Event> ofStep = event -> event.kind == kind && event.step.equals(step);
        if (history.events.stream().anyMatch(ofStep.and(event -> event.tries == record.tries()))) {
            return record;
        }
        Predicate<Event> alike = ofStep.and(event -> event.what.equals(what));
        Event event = new Event(kind, step, what, "", record.epochOf(now), record.tries(), history.times(alike) + 1);
        return record.withHistory(new History(history.acts, history.replacing(alike, event)));
    }

    /** For what has left the work. A failure that this try has noted at a step is taken for its cause. */
    public static OperationRecord failed(OperationRecord record, String step, String rootCause, long now) {
        return record.history().events.stream().anyMatch(event -> event.isFailure() && event.tries == record.tries())
                ? record
                : troubled(record, Kind.FAILED, step, rootCause, now);
    }

    public static OperationRecord acted(OperationRecord record, String who, String what, String step, long now) {
        History history = record.history();
        Event event = new Event(Kind.ACTED, step, what, who, record.epochOf(now), record.tries(), 1);
        return record.withHistory(new History(history.acts + 1, history.replacing(other -> false, event)));
    }

    private List<Event> replacing(Predicate<Event> old, Event event) {
        List<Event> all = new ArrayList<>(events);
        all.removeIf(old);
        all.add(event);
        return List.copyOf(all.subList(Math.max(0, all.size() - MOST_EVENTS), all.size()));
    }

    private int times(Predicate<Event> counted) {
        return events.stream().filter(counted).mapToInt(Event::times).sum();
    }

    int failuresOfUndo(String step) {
        return times(event -> event.kind == Kind.UNDO_FAILED && event.step.equals(step));
    }

    public List<Event> failures() {
        return events.stream().filter(Event::isFailure).toList();
    }

    void write(DataOutputStream out) throws IOException {
        out.writeInt(acts);
        out.writeByte(events.size());
        for (Event event : events) {
            Bytes.write(out, event.kind);
            Bytes.writeTexts(out, event.step, event.what, event.who);
            out.writeLong(event.at);
            out.writeInt(event.tries);
            out.writeInt(event.times);
        }
    }

    static History read(ByteBuffer in) {
        int acts = in.getInt();
        List<Event> events = new ArrayList<>(0);
        for (int count = in.get(); count > 0; count--) {
            events.add(new Event(
                    Bytes.constant(in, Kind.values()),
                    Bytes.text(in),
                    Bytes.text(in),
                    Bytes.text(in),
                    in.getLong(),
                    in.getInt(),
                    in.getInt()));
        }
        return new History(acts, List.copyOf(events));
    }
}
