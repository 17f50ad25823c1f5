package dev.onceguard.interleavings;

import dev.onceguard.OperationEnded;
import dev.onceguard.Operations;
import dev.onceguard.record.Found;
import dev.onceguard.record.Need;
import dev.onceguard.record.OperationRecord;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** What users rely on. It goes by what clients were told, what the provider has booked, and the operator's list. */
@RequiredArgsConstructor
final class Promises {
    static final String BROKEN = "BROKEN: ";

    private final History history;
    private final Set<String> waiting = new HashSet<>();

    /** The requests that were answered, but not told that nothing of theirs stands, nor has a later one been. */
    private final Set<String> hoping = new HashSet<>();

    private final Set<String> callers = new HashSet<>();
    private final Set<String> answers = new HashSet<>();
    private final Set<String> replays = new HashSet<>();
    private boolean cancelled;
    private boolean attended;
    private final List<OperationEnded> events = new ArrayList<>();

    /** Returns the earlier requests that its answer speaks for. */
    Set<String> asked(Checkout request) {
        waiting.add(request.name);
        return Set.copyOf(hoping);
    }

    boolean isAnyWaiting() {
        return !waiting.isEmpty();
    }

    void called(Checkout caller, boolean toUndo) {
        callers.add(caller.name);
        require(!cancelled || toUndo, "a call starts after the client was told that it is cancelled");
        require(isWanted() || toUndo, "a call starts after the client was told that nothing ran");
    }

    void toldUnsure(Checkout request) {
        waiting.remove(request.name);
        hoping.add(request.name);
    }

    void toldNotStarted(Checkout request) {
        waiting.remove(request.name);
        require(!callers.contains(request.name), "a request that has made a call is told that it never started");
    }

    void toldFailed(Checkout request, Set<String> earlier) {
        waiting.remove(request.name);
        hoping.removeAll(earlier);
    }

    void mayHaveEndedForClient() {
        attended = true;
    }

    void told(OperationEnded event) {
        history.scheduler.note("the application is told: " + event.state() + ", " + event.reason());
        events.add(event);
    }

    private void auditEvents(Found last) {
        OperationRecord record = last.record();
        List<OperationEnded> all =
                Stream.concat(events.stream(), record.notices().stream()).toList();
        List<OperationEnded> ends = all.stream()
                .filter(event -> event.reason() != OperationEnded.Reason.NEEDS_PERSON)
                .toList();
        boolean ended = record.hasSucceeded() || record.phase() == OperationRecord.Phase.CANCELLED;
        if (design().kind() != Design.Kind.FINISH_WITHIN) {
            require(all.isEmpty(), "an event tells of an operation that has no finishWithin");
            return;
        }
        require(
                !ended
                        || attended
                        || cancelled
                        || history.provider.calls == 0
                        || all.stream()
                                .anyMatch(event -> event.state() == Operations.State.DONE
                                        || event.state() == Operations.State.CANCELLED),
                "it has ended, and neither a client nor the application was told");
        require(
                ends.stream().allMatch(event -> event.state() != Operations.State.DONE || record.hasSucceeded()),
                "an event says that it is done, and it is not");
        require(
                ends.stream().allMatch(event -> event.state() != Operations.State.CANCELLED || !record.hasSucceeded()),
                "an event says that it is cancelled, and it has succeeded");
        require(
                !last.state().isListed
                        || record.hold() == OperationRecord.Hold.RUNNING
                        || last.need() == Need.NONE
                        || all.size() > ends.size(),
                "it needs a person, and no event has said so");
        require(
                !record.hasSucceeded() || !design().confirms() || history.provider.confirmed || last.state().isListed,
                "it has succeeded, though its charge was never confirmed");
    }

    private Design design() {
        return history.design;
    }

    void toldCancelled() {
        cancelled = true;
    }

    void answered(Checkout request, String answer) {
        toldUnsure(request);
        answers.add(answer);
        if (request.run == null) {
            replays.add(answer);
            require(replays.size() == 1, "a stored answer has changed");
        }
    }

    /** Once all is quiet, whatever is amiss must be in the list. */
    void audit(Found last, boolean listed) {
        auditEvents(last);
        List<String> standing = history.provider.standing;
        if (listed) {
            require(
                    isWanted() || history.provider.calls > 0 || history.hasCrash,
                    "it is in doubt, though its client was told that nothing ran, and nothing did");
            return;
        }
        long charges =
                standing.stream().filter(effect -> effect.startsWith("charge")).count();
        require(charges <= 1 && standing.size() - charges <= 1, "an effect stands twice, and nothing is listed");
        if (last.record().hasSucceeded()) {
            require(
                    standing.size() >= (history.design.kind() == Design.Kind.PLAIN ? 1 : 2),
                    "it has succeeded without one of its effects");
            require(!cancelled && isWanted(), "it has succeeded, though its client was told that it never would");
        } else {
            require(standing.isEmpty(), "an effect stands of what has not succeeded, and nothing is listed");
        }
        require(
                answers.stream().allMatch(String.join(" ", standing)::equals),
                "a client has an answer that is not true, and nothing is listed");
    }

    private boolean isWanted() {
        return !waiting.isEmpty() || !hoping.isEmpty();
    }

    private void require(boolean kept, String otherwise) {
        if (!kept) {
            history.scheduler.note(BROKEN + otherwise);
        }
    }
}
