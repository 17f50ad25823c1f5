package dev.onceguard.test;

import static java.util.Objects.requireNonNull;

import dev.onceguard.Attempt;
import dev.onceguard.IdempotencyGuard.Work;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.Run;
import dev.onceguard.run.Transactions;
import dev.onceguard.test.Point.Moment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/** The application's {@link Steps}, which tell a trial of each point that its operation passes. Otherwise they change nothing. */
final class CrashingSteps implements Steps {
    private final Steps real;
    private final Supplier<Transactions> transactions;
    private volatile @Nullable Trial trial;

    CrashingSteps(Steps real, Supplier<Transactions> transactions) {
        this.real = real;
        this.transactions = transactions;
    }

    void follow(@Nullable Trial next) {
        trial = next;
    }

    /** A method of a guarded bean is called with these arguments. */
    void entered(@Nullable Object[] arguments) {
        Trial watcher = trial;
        Run operation = CurrentWork.outerRun();
        if (watcher != null && operation != null) {
            watcher.inspection.entered(operation, arguments);
        }
    }

    @Override
    public <T extends @Nullable Object, E extends Exception> T run(Step<T> step, Work<T, E> work) throws E {
        Watch watch = watch(step, work);
        if (watch == null) {
            return real.run(step, work);
        }
        T result = real.run(watch.watched(step), attempt -> watch.call(work, attempt));
        watch.returned();
        watch.watcher.inspection.returned(step, result);
        return result;
    }

    @Override
    @SuppressWarnings("NullAway") // It does not see that the work's T may be null.
    public <E extends Exception> void runWithoutResult(Step<?> step, Action<E> action) throws E {
        Watch watch = watch(step, action);
        if (watch == null) {
            real.runWithoutResult(step, action);
            return;
        }
        real.runWithoutResult(
                watch.watched(step),
                attempt -> watch.<Boolean, E>call(
                        own -> {
                            action.run(own);
                            return true;
                        },
                        attempt));
        watch.returned();
    }

    @Override
    public <T extends @Nullable Object, E extends Exception> T remember(
            String name, ParameterizedTypeReference<T> type, Source<T, E> source) throws E {
        return real.remember(name, type, source);
    }

    /** Returns null unless it is a step of the operation under test. */
    private @Nullable Watch watch(Step<?> step, Object code) {
        Trial watcher = trial;
        Run operation = CurrentWork.outerRun();
        int position = watcher == null || operation == null ? -1 : watcher.reach(operation, step, code);
        if (position < 0) {
            return null;
        }
        Watch watch = new Watch(requireNonNull(watcher), requireNonNull(operation), step, code, position);
        if (position == 0) {
            watch.pass(Moment.START);
        }
        return watch;
    }

    /** One step of one try. */
    private final class Watch {
        private final Trial watcher;
        private final Run operation;
        private final Step<?> step;
        private final Object code;
        private final int position;
        private boolean ran;

        Watch(Trial watcher, Run operation, Step<?> step, Object code, int position) {
            this.watcher = watcher;
            this.operation = operation;
            this.step = step;
            this.code = code;
            this.position = position;
        }

        void pass(Moment moment) {
            watcher.pass(new Point(moment, position), step);
        }

        <T extends @Nullable Object, E extends Exception> T call(Work<T, E> work, Attempt attempt) throws E {
            Runnable inspect = watcher.inspection.calling(operation, step.name(), code);
            pass(Moment.BEFORE_EFFECT);
            Fault fault = watcher.strike(position, step);
            if (fault != null && fault.kind() == Fault.Kind.LATE) {
                bookLater(work, attempt);
            }
            if (fault != null && !(fault.comesAfterEffect() && canFailAfterwards())) {
                throw Fault.exception(step);
            }
            T made = work.run(attempt);
            ran = true;
            inspect.run();
            if (!step.transactional()) {
                watcher.lookups.happened(attempt);
            }
            if (fault != null) {
                throw Fault.exception(step);
            }
            after(Moment.AFTER_EFFECT);
            return made;
        }

        private void bookLater(Work<?, ?> work, Attempt attempt) {
            CurrentWork.Entry own = CurrentWork.entry();
            watcher.bookLater(() -> {
                Runnable leave = own.enter();
                try {
                    work.run(attempt);
                    watcher.lookups.happened(attempt);
                } catch (Exception turnedDown) {
                    // Its caller has long left.
                } finally {
                    leave.run();
                }
            });
        }

        /** A failure would roll a transactional step back. A test with no transaction manager cannot, so it has no such point. */
        private boolean canFailAfterwards() {
            return !step.transactional() || transactions.get().isOpen();
        }

        private void after(Moment moment) {
            if (canFailAfterwards()) {
                pass(moment);
            }
        }

        void returned() {
            if (ran) {
                pass(Moment.RECORDED);
            }
        }

        @SuppressWarnings("NullAway") // The result is the step's own.
        <T extends @Nullable Object> Step<T> watched(Step<T> same) {
            Step<T> looked = watcher.lookups.watched(same, watcher::found);
            Step.Undo<T> undo = same.undo();
            return undo == null
                    ? looked
                    : looked.withUndo((result, attempt) -> {
                        pass(Moment.BEFORE_UNDO);
                        undo.undo(result, attempt);
                        watcher.undone(step);
                        after(Moment.AFTER_UNDO);
                    });
        }
    }
}
