package dev.onceguard.record;

import dev.onceguard.Attempt;
import dev.onceguard.OperationEnded;
import dev.onceguard.OperationEnded.Reason;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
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
 * All that is known of one key or token. A plain run is an operation with no steps, and a key that has no record, like a token
 * that is not spent, is one that is free. Its times are milliseconds on a clock of its own, which runs as the store's does.
 *
 * @param submission one that is done and settled keeps only its id, its fingerprint and its sender
 * @param spender as {@link Submission#spender()}, or empty if that is not known
 * @param startedAt when it was claimed, in epoch milliseconds on an application's clock; for operators only
 * @param began the same moment on its own clock
 * @param token the token that may be spent while it is free, with the life that it gets if it is put back
 * @param forwarded null unless its work is a backend's
 * @param owner the try that holds it, or that held it last
 * @param leaseEnd when the owner's lease ends, or when the owner let go
 * @param keptUntil it lasts at least this long, unless it is settled
 * @param barUntil a claim that was given up may land until then, so its name must not look as that claim saw it
 * @param round counts from 1, and goes up each time that all is undone
 * @param failure the class of the last failure, or empty
 * @param answer what repeats get once it has ended
 * @param answerUntil when an operation that was undone or cancelled stops answering, and its key is unbound
 * @param plan null unless it is under way, has had a step, and is to finish with no client
 * @param pagesUntil when its pages expire
 * @param reason why it is being undone, or has stopped at a decline
 * @param notices the events that are yet to be published
 * @param noticesDue no instance publishes them before then
 * @param lag the longest of the lookups of the steps that it has called
 * @param last what it was before its end dropped its steps, for its story. This is never stored
 */
@With
@Builder(toBuilder = true)
public record OperationRecord(
        Submission submission,
        String spender,
        long startedAt,
        long began,
        Slot.@Nullable Token token,
        @Nullable Forwarded forwarded,
        Phase phase,
        Hold hold,
        Set<Mark> marks,
        UUID owner,
        long leaseEnd,
        long expiresAt,
        long retention,
        long keptUntil,
        long barUntil,
        int round,
        int tries,
        String failure,
        EntryLog entries,
        Payload answer,
        long answerUntil,
        @Nullable Plan plan,
        long pagesUntil,
        @Nullable Reason reason,
        List<OperationEnded> notices,
        long noticesDue,
        long lag,
        History history,
        @Nullable OperationRecord last) {

    /** Where the operation is going. The order is stored. */
    public enum Phase {
        /** Nothing stands, and the next try starts afresh. */
        FREE,
        FORWARD,
        UNDOING,
        /** A handler has finished in the background, and has no answer yet. */
        FINISHED,
        DONE,
        CANCELLED,
        /** It is no operation's own record, but holds one result that came too late for that. */
        LATE,
        /** A token was spent by hand, so no end will be reported. */
        SPENT,
        /** It is damaged, of a newer format, or sealed with a key that this instance lacks. This is never stored. */
        UNREADABLE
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
        STUCK,
        /** An operator alone, since another try could repeat an effect or a decline. */
        HALTED
    }

    /** The order is stored. */
    public enum Mark {
        /** Its effects are all in steps, so a try that vanishes before the first has left none. */
        IN_STEPS,
        /** It has been logged and counted as unfinished. */
        REPORTED,
        /** The try that completed it never reached a step that had an effect, or went on without it. */
        DIVERGED,
        /** It is done with an error, or with a last step that failed, though an effect may stand. */
        KEPT_FAILURE,
        /** It ends as cancelled once all is undone. */
        CANCELLING,
        /** Its time has run out, and it has been given its last try. */
        LAST_TRY,
        /** A try that was released may have left an effect, which only a retry under the same derived keys is safe from. */
        RESIDUE,
        /** Its last try found that it waits for someone else. */
        PENDING,
        /** Its last try came to something new before it had reached every effect. */
        OFF_PATH,
        /** An event has said that it needs a person, and it has needed one since. */
        PERSON_CALLED,
        /** It is done, and its answer and its fingerprint were not opened. This is never stored. */
        UNOPENED
    }

    /**
     * What the background needs in order to finish an operation.
     *
     * @param tries how many of them the background has made, which sets the back-off
     */
    @With
    public record Plan(Payload arguments, long deadline, int tries) {}

    /** Lombok fills it in. Javadoc, which does not run Lombok, needs to see it. */
    @SuppressWarnings("NullAway.Init")
    public static class OperationRecordBuilder {}

    /** A builder that holds what is known of a name under which there is nothing. */
    public static OperationRecordBuilder vacant(RecordId id) {
        return builder()
                .submission(new Submission(id, "", "", "", Digest.NONE))
                .spender("")
                .phase(Phase.FREE)
                .hold(Hold.FREE)
                .marks(Set.of())
                .owner(Slot.Row.NOBODY)
                .round(1)
                .failure("")
                .entries(EntryLog.EMPTY)
                .notices(List.of())
                .history(History.EMPTY)
                .answer(Payload.NONE);
    }

    /** The same for one that is done and settled, and has so much life left. */
    public static OperationRecordBuilder done(RecordId id, Digest request, Sender sender, long life) {
        return vacant(id)
                .submission(new Submission(id, "", "", "", request, sender))
                .phase(Phase.DONE)
                .retention(life)
                .expiresAt(life);
    }

    /** Any request for it gets {@code duplicate}. */
    public static OperationRecord unopened(RecordId id, long life) {
        return done(id, Digest.NONE, Sender.NONE, life)
                .marks(Set.of(Mark.UNOPENED))
                .build();
    }

    static <T> Set<T> plus(Set<T> marks, T mark) {
        return Stream.concat(marks.stream(), Stream.of(mark)).collect(Collectors.toUnmodifiableSet());
    }

    static <T> Set<T> minus(Set<T> marks, T mark) {
        return marks.contains(mark)
                ? marks.stream().filter(other -> !other.equals(mark)).collect(Collectors.toUnmodifiableSet())
                : marks;
    }

    public boolean is(Mark mark) {
        return marks.contains(mark);
    }

    public OperationRecord marked(Mark mark) {
        return withMarks(plus(marks, mark));
    }

    OperationRecord unmarked(Mark mark) {
        return withMarks(minus(marks, mark));
    }

    /** The marks that outlast a release. */
    Set<Mark> lastingMarks() {
        return is(Mark.RESIDUE) ? Set.of(Mark.RESIDUE) : Set.of();
    }

    public @Nullable StepEntry entry(String step) {
        return entries.find(step);
    }

    public OperationRecord with(StepEntry entry) {
        return withEntries(entries.with(entry));
    }

    public boolean hasSteps() {
        return !entries.isEmpty() || plan != null;
    }

    /** Whether it was begun under {@code finishWithin}. */
    public boolean isToFinish() {
        return plan != null || is(Mark.IN_STEPS);
    }

    /** Its entries without the values that it remembers, oldest first. */
    public List<StepEntry> steps() {
        return entries.all().stream()
                .filter(entry -> entry.state() != StepEntry.State.REMEMBERED)
                .toList();
    }

    /** The steps that may have had an effect which is not undone, oldest first. */
    public List<StepEntry> effects() {
        return entries.isEmpty()
                ? List.of()
                : entries.all().stream().filter(StepEntry::mayHaveEffect).toList();
    }

    public boolean isHeldBy(UUID attempt) {
        return hold == Hold.RUNNING && phase != Phase.UNREADABLE && owner.equals(attempt);
    }

    public boolean isRunning(long now) {
        return hold == Hold.RUNNING && now < leaseEnd;
    }

    boolean hasLapsed(long now) {
        return hold == Hold.RUNNING && now >= leaseEnd;
    }

    /** Whether it has neither succeeded nor been undone. */
    public boolean isUnderWay() {
        return phase == Phase.FORWARD || phase == Phase.UNDOING;
    }

    public boolean hasSucceeded() {
        return phase == Phase.DONE || phase == Phase.FINISHED;
    }

    /** Whether nothing of it stands, and any request may have its name. */
    public boolean isUnbound(long now) {
        if (phase == Phase.FREE || phase == Phase.CANCELLED) {
            return answerUntil == 0 || now >= answerUntil;
        }
        return hasLapsed(now) && is(Mark.IN_STEPS) && !hasSteps();
    }

    /** Whether it is a token of another caller's, spent or not. */
    public boolean isAnothers(Submission asked, long now) {
        return isUnbound(now)
                ? token != null && !asked.maySpend(token.value())
                : !spender.isEmpty() && !spender.equals(asked.spender());
    }

    /** What shows that it is bound to another sender, or null if nothing does. */
    public Sender.@Nullable Part otherSender(Submission asked, long now) {
        return isUnbound(now) && !is(Mark.RESIDUE) ? null : submission.sender().differenceFrom(asked.sender());
    }

    /** Call it before an end drops its steps or changes its round. */
    OperationRecord keepingLast() {
        return last == null && (hasSteps() || history.acts() > 0) ? withLast(this) : this;
    }

    /** Its arguments are erased as it ends. */
    OperationRecord endedAs(Phase end) {
        return toBuilder().phase(end).plan(null).reason(null).build();
    }

    /** A time on its clock, in epoch milliseconds. */
    public long epochOf(long time) {
        return startedAt + time - began;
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
