package dev.onceguard.interleavings;

import static java.util.Objects.requireNonNull;

import dev.onceguard.engine.Settlements;
import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Settling;
import dev.onceguard.record.StepEntry;
import dev.onceguard.store.StoreException;
import java.util.Optional;

/** A person who asks the provider and tells the engine the truth, though it may be stale. Nothing is ever closed unseen. */
final class Operator {
    private Operator() {}

    static void visit(Instance at) {
        History history = at.history;
        try {
            Found found = at.engine.settlements.find(History.ORDER.id());
            if (!found.state().isListed) {
                return;
            }
            OperationRecord record = found.record();
            StepEntry doubt = record.effects().stream()
                    .filter(StepEntry::isUnsettled)
                    .findFirst()
                    .orElse(null);
            // Within the lag, the provider's silence says nothing.
            history.scheduler.sleep(Provider.LAG);
            if (doubt != null) {
                Optional<String> effect = history.provider.find(record.derivedKey(doubt.name()));
                settle(at, found, doubt.name() + " is " + effect.orElse("failed"), (same, now) -> {
                    StepEntry entry = requireNonNull(same.entry(doubt.name()));
                    return effect.isPresent()
                            ? Settling.stepDone(same, entry, Instance.answer(effect.get()), now)
                            : Settling.stepFailed(same, entry, now);
                });
            } else if (record.plan() != null) {
                boolean finish = history.scheduler.chance(50);
                settle(at, found, finish ? "finish" : "undo", finish ? Settling::finishing : Settling::undoing);
            } else if (!history.promises.isAnyWaiting()) {
                // Work with no steps has nothing that could stop it, so the person must know that it has ended.
                Optional<String> effect = history.provider.find(record.attempt().derivedKey());
                settle(
                        at,
                        found,
                        effect.isPresent() ? "done" : "rerun",
                        (same, now) -> effect.isPresent()
                                ? Settling.done(same, Instance.answer(effect.get()), now)
                                : Settling.rerun(same, now));
            }
        } catch (StoreException | IllegalArgumentException e) {
            history.scheduler.note("the operator is told: " + e.getMessage());
        }
    }

    private static void settle(Instance at, Found found, String what, Settlements.Move move) {
        at.history.scheduler.note("the operator says on " + at.name + ": " + what);
        at.engine.settlements.settle(
                found,
                latest -> latest.record().owner().equals(found.record().owner()),
                move,
                new Settlements.Act(new Settlements.Actor("An operator", ""), what, ""));
    }
}
