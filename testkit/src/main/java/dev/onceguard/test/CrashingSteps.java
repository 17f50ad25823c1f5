package dev.onceguard.test;

import dev.onceguard.IdempotencyGuard.Work;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.run.CurrentWork;
import dev.onceguard.run.Run;
import dev.onceguard.run.Transactions;
import dev.onceguard.test.Point.Moment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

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

    @Override
    public <T extends @Nullable Object, E extends Exception> T run(Step<T> step, Work<T, E> work) throws E {
        Watch watch = new Watch(step);
        T result = real.run(watch.withUndo(step), attempt -> {
            watch.pass(Moment.BEFORE_EFFECT);
            T made = work.run(attempt);
            watch.after(Moment.AFTER_EFFECT);
            return made;
        });
        watch.returned();
        return result;
    }

    @Override
    public <E extends Exception> void runWithoutResult(Step<?> step, Action<E> action) throws E {
        Watch watch = new Watch(step);
        real.runWithoutResult(watch.withUndo(step), attempt -> {
            watch.pass(Moment.BEFORE_EFFECT);
            action.run(attempt);
            watch.after(Moment.AFTER_EFFECT);
        });
        watch.returned();
    }

    /** One step of one try. */
    private final class Watch {
        private final @Nullable Trial watcher = trial;
        private final Step<?> step;
        private final int position;
        private boolean ran;

        Watch(Step<?> step) {
            Run operation = CurrentWork.outerRun();
            this.step = step;
            this.position = watcher == null || operation == null ? -1 : watcher.reach(operation);
            if (position == 0) {
                pass(Moment.START);
            }
        }

        void pass(Moment moment) {
            if (watcher != null && position >= 0) {
                watcher.pass(new Point(moment, position), step);
            }
        }

        /** A crash would roll a transactional step back. A test with no transaction manager cannot, so it has no such point. */
        void after(Moment moment) {
            ran = true;
            if (!step.transactional() || transactions.get().isOpen()) {
                pass(moment);
            }
        }

        void returned() {
            if (ran) {
                pass(Moment.RECORDED);
            }
        }

        @SuppressWarnings("NullAway") // The result is the step's own.
        <T extends @Nullable Object> Step<T> withUndo(Step<T> same) {
            Step.Undo<T> undo = same.undo();
            return undo == null || position < 0
                    ? same
                    : same.withUndo((result, attempt) -> {
                        pass(Moment.BEFORE_UNDO);
                        undo.undo(result, attempt);
                        after(Moment.AFTER_UNDO);
                    });
        }
    }
}
