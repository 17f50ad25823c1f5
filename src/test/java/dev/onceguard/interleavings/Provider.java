package dev.onceguard.interleavings;

import dev.onceguard.interleavings.Instance.Fault;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import lombok.RequiredArgsConstructor;

/** Where effects stand. Unless it takes keys it drops no repeat, so each call that the engine lets through shows. */
@RequiredArgsConstructor
final class Provider {
    /** A call that times out is booked within this time, or never. */
    static final int LAG = 1000;

    /** The call has had no effect. */
    static final class Declined extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    /** The call may have had its effect. */
    static final class TimedOut extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    /** What the work needs before its first effect has failed, which is no reason to undo. */
    static final class Down extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    /** The customer has yet to confirm the charge. */
    static final class Unconfirmed extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    /** Such as "charge#1". */
    final List<String> standing = new ArrayList<>();

    private final Map<String, String> byKey = new HashMap<>();
    private final Set<String> asked = new HashSet<>();
    private final History history;
    private final Scheduler scheduler;
    int calls;
    boolean confirmed;

    boolean takesKeys(String step) {
        return history.design.keyed() && history.design.kind() != Design.Kind.PLAIN && step.startsWith("charge");
    }

    String requireConfirmed() {
        if (!confirmed) {
            scheduler.note("the charge is not confirmed");
            throw new Unconfirmed();
        }
        return "paid";
    }

    String call(Checkout caller, String step, String key) {
        if (caller.at.link.dead) {
            throw new Declined();
        }
        String effect = step + "#" + ++calls;
        scheduler.note(caller.name + " calls for " + effect);
        // An undo may call again for the result, after a cancel too. Only the books can judge that.
        history.promises.called(caller, takesKeys(step) && caller.isUndoing());
        Runnable book = () -> {
            if (takesKeys(step) && byKey.containsKey(key)) {
                return;
            }
            scheduler.note(effect + " stands");
            standing.add(effect);
            byKey.put(key, effect);
        };
        // A decline after a doubt is too rare to leave to chance.
        boolean repeat = !asked.add(key);
        boolean awkward = takesKeys(step) && scheduler.now() < History.CALM && scheduler.chance(30);
        if (awkward || caller.at.suffers(Fault.FAILED_CALL)) {
            boolean declined = awkward ? repeat : scheduler.chance(50);
            if (!declined && scheduler.chance(70)) {
                scheduler.after(scheduler.upTo(LAG - 1), book);
            }
            takeTime(caller);
            scheduler.note(effect + (declined ? " is declined" : " times out"));
            throw declined ? new Declined() : new TimedOut();
        }
        // No engine can know of an effect that comes after the lag, if its caller does not live to tell.
        if (!history.hasCrash) {
            takeTime(caller);
        }
        book.run();
        takeTime(caller);
        return takesKeys(step) ? byKey.get(key) : effect;
    }

    Optional<String> lookUp(Checkout caller, String step, String key) {
        Optional<String> found = find(key);
        boolean fails = caller.at.suffers(Fault.FAILED_LOOKUP);
        scheduler.note(
                caller.name + " looks up " + step + ", and " + (fails ? "fails" : "finds " + found.orElse("nothing")));
        takeTime(caller);
        if (fails) {
            throw new TimedOut();
        }
        return found;
    }

    Optional<String> find(String key) {
        return Optional.ofNullable(byKey.get(key));
    }

    void undo(Checkout caller, String effect) {
        takeTime(caller);
        if (caller.at.link.dead || caller.at.suffers(Fault.FAILED_CALL)) {
            scheduler.note(caller.name + " fails to undo " + effect);
            throw new TimedOut();
        }
        scheduler.note(caller.name + " undoes " + effect);
        standing.remove(effect);
    }

    /** A try loses its record only if it is both slow and cut off, so the two often come together. */
    private void takeTime(Checkout caller) {
        int time = caller.at.suffers(Fault.SLOW_CALL) ? 2000 + scheduler.upTo(10_000) : 1 + scheduler.upTo(40);
        if (time > LAG && scheduler.chance(70)) {
            caller.at.link.cut(time - LAG + scheduler.upTo(2 * LAG));
        }
        scheduler.sleep(time);
    }
}
