package dev.onceguard.test;

import dev.onceguard.Operations.State;
import dev.onceguard.Step;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Says what is wrong with how a trial has ended. */
record Verdicts(Options options, Trial clean, State usual, CrashKit.Check check) {
    Optional<AssertionError> of(Trial trial, State state) {
        String problem = trial.problem();
        Throwable cause = null;
        boolean ended = state == State.DONE || state == State.UNDONE || state == State.CANCELLED;
        Fault fault = trial.scenario.fault();
        try {
            // Work that goes on without a step that has failed is rightly left to a person.
            if (problem == null && (ended ? fault == null || !trial.isListed() : options.mayWait())) {
                check.verify(trial.key, state);
            }
        } catch (Exception | AssertionError e) {
            problem = String.valueOf(e.getMessage()).strip();
            cause = e;
        }
        if (problem == null) {
            problem = ended ? ofEnd(trial, state) : options.mayWait() ? null : ofWait(trial, state);
        }
        return problem == null
                ? Optional.empty()
                : Optional.of(new AssertionError(trial.describe() + ": " + problem, cause));
    }

    private @Nullable String ofEnd(Trial trial, State state) {
        if (trial.scenario.fault() != null) {
            return null;
        }
        if (!trial.mayEndUndone() && (state == State.DONE) != (usual == State.DONE)) {
            return "it ended as " + state.code() + ", and the clean run as " + usual.code()
                    + ". Either finishWithin is too short for a lease and a lookup's lag, or the later tries failed."
                    + " The background has no session, header or thread-local of your own, so pass what a step needs as a parameter"
                    + trial.lastFailure();
        }
        return trial.isListed()
                ? "it is done, but is listed for an operator. Let a step's failure rise, and have each try take the same path"
                : null;
    }

    private @Nullable String ofWait(Trial trial, State state) {
        Fault fault = trial.scenario.fault();
        if (trial.isOffPath()) {
            return "a later try came to a new step before it had reached the earlier ones. Each try must take the same path, with the same names for its steps";
        }
        if (fault != null && fault.isForGood()) {
            return missingUndo(fault.step());
        }
        return trial.isDeclinedInDoubt() || (fault == null && trial.waitsForLostCommit())
                ? null
                : "it never ended, and is " + state.code()
                        + ". Give the method finishWithin, and each step a lookup or RERUN; or use allowingWaits()"
                        + trial.lastFailure();
    }

    /** A step that fails for good may rightly need a person, but not because an earlier one forgot its undo. */
    private @Nullable String missingUndo(int failed) {
        List<Step<?>> steps = clean.steps();
        int first = IntStream.range(0, failed)
                .filter(i -> steps.get(i).undo() == null)
                .findFirst()
                .orElse(-1);
        if (first < 0 || options.pointsOfNoReturn().contains(steps.get(first).name())) {
            return null;
        }
        // To save the order is the usual point of no return, unless what follows expects that it can still be taken
        // back.
        boolean saves = steps.get(first).transactional()
                && steps.stream()
                        .skip(first)
                        .allMatch(later ->
                                later.undo() == null && later.declineFor().isEmpty());
        String name = steps.get(first).name();
        return saves
                ? null
                : "nothing was undone, since " + name + " has no undo. Give it one, or use withPointOfNoReturn(\""
                        + name + "\")";
    }
}
