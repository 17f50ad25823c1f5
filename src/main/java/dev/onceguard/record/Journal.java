package dev.onceguard.record;

import dev.onceguard.Attempt;
import dev.onceguard.store.Digest;
import dev.onceguard.store.Slot;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.Builder;
import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * The record of an operation that has steps. Its times are milliseconds on a clock of its own, which starts with it and runs
 * as the store's does.
 *
 * @param submission with its real fingerprint, since a journal is sealed as a whole
 * @param startedAt when its clock started, in epoch milliseconds on an application's clock; for operators only
 * @param refund the token that is put back if the operation is freed
 * @param owner the try that holds it, or that held it last
 * @param leaseEnd when the owner's lease ends, or when the owner let go
 * @param keptUntil it lasts at least this long, unless it ends
 * @param round counts from 1, and goes up each time that all is undone
 * @param failure the class of the last failure, or empty
 * @param answer what repeats get once it has ended
 * @param answerUntil when an operation that was undone or cancelled stops answering, and its key is unbound
 * @param plan null unless it is under way, and is to finish with no client
 * @param pagesUntil none of its pages expires before this
 */
@With
@Builder(toBuilder = true)
public record Journal(
        Submission submission,
        long startedAt,
        Slot.Token refund,
        Phase phase,
        Hold hold,
        Set<Mark> marks,
        UUID owner,
        long leaseEnd,
        long expiresAt,
        long retention,
        long keptUntil,
        int round,
        int tries,
        String failure,
        EntryLog entries,
        Payload answer,
        long answerUntil,
        @Nullable Plan plan,
        long pagesUntil) {

    /** Where the operation is going. The order is stored. */
    public enum Phase {
        FORWARD,
        UNDOING,
        /** A handler has finished in the background, and has no answer yet. */
        FINISHED,
        /** It stays a journal only while a person must look at it. */
        DONE,
        /** Nothing stands, and the next try starts afresh. */
        UNDONE,
        CANCELLED,
        /** It is no operation's own record, but holds one result that came too late for that. */
        LATE,
        /** There is nothing to keep, so this is never stored. */
        FREED
    }

    /** Who may move it on. The order is stored. */
    public enum Hold {
        /** Its owner, while the lease lasts. */
        RUNNING,
        /** The next try. */
        FREE,
        /** An operator or a resolver. */
        IN_DOUBT,
        /** An operator or a client's retry, but not the background. */
        STUCK
    }

    /** The order is stored. */
    public enum Mark {
        /** It took over a record of format 1, whose owner may wake up and run a step under that step's old name. */
        BARS_OLD_STEPS,
        /** It has been logged and counted as unfinished. */
        REPORTED,
        /** The try that completed it never reached a step that had an effect, or went on without it. */
        DIVERGED,
        /** A 5xx is its answer, though an effect may stand. */
        KEPT_FAILURE,
        /** It ends as cancelled once all is undone. */
        CANCELLING,
        /** Its time has run out, and it has been given its last try. */
        LAST_TRY
    }

    /**
     * What the background needs in order to finish an operation.
     *
     * @param tries how many of them the background has made, which sets the back-off
     */
    @With
    public record Plan(String method, Payload arguments, long deadline, int tries) {}

    /** Lombok fills it in. Javadoc, which does not run Lombok, needs to see it. */
    @SuppressWarnings("NullAway.Init")
    public static class JournalBuilder {}

    static <T> Set<T> plus(Set<T> marks, T mark) {
        return Stream.concat(marks.stream(), Stream.of(mark)).collect(Collectors.toUnmodifiableSet());
    }

    public boolean is(Mark mark) {
        return marks.contains(mark);
    }

    public Journal marked(Mark mark) {
        return withMarks(plus(marks, mark));
    }

    public @Nullable StepEntry entry(String step) {
        return entries.find(step);
    }

    public Journal with(StepEntry entry) {
        return withEntries(entries.with(entry));
    }

    /** The steps that may have had an effect which is not undone, oldest first. */
    public List<StepEntry> effects() {
        return entries.all().stream().filter(StepEntry::mayHaveEffect).toList();
    }

    public boolean isHeldBy(UUID attempt) {
        return hold == Hold.RUNNING && owner.equals(attempt);
    }

    public boolean isRunning(long now) {
        return hold == Hold.RUNNING && now < leaseEnd;
    }

    public boolean hasLapsed(long now) {
        return hold == Hold.RUNNING && now >= leaseEnd;
    }

    /** Whether it has neither succeeded nor been undone. */
    public boolean isUnderWay() {
        return phase == Phase.FORWARD || phase == Phase.UNDOING;
    }

    public boolean hasSucceeded() {
        return phase == Phase.DONE || phase == Phase.FINISHED;
    }

    /** Whether it is listed while no try is running. */
    public boolean isOpen() {
        return isUnderWay()
                || phase == Phase.LATE
                || (hasSucceeded()
                        && (is(Mark.DIVERGED)
                                || is(Mark.KEPT_FAILURE)
                                || effects().stream().anyMatch(entry -> entry.state() == StepEntry.State.BEGUN)));
    }

    /** Whether nothing of it stands, and any request may start its next round. */
    public boolean isUnbound(long now) {
        return (phase == Phase.UNDONE || phase == Phase.CANCELLED) && now >= answerUntil;
    }

    /** Its arguments are erased as it ends. */
    Journal endedAs(Phase end) {
        return toBuilder().phase(end).plan(null).build();
    }

    public Attempt attempt() {
        return new Attempt(tries, submission.derivedKey(round));
    }

    public String derivedKeyOfUndo(String step) {
        return HexFormat.of().formatHex(Digest.of("undo", derivedKey(step)).bytes());
    }

    public String derivedKey(String step) {
        return submission.step(step).derivedKey(round);
    }
}
