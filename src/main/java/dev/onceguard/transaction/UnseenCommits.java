package dev.onceguard.transaction;

import dev.onceguard.run.Causes;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.util.ClassUtils;

/**
 * Recognises the exception of a commit where no callback can: the commit was made on another thread or by a manager that
 * is no bean, or Spring rolled back after it and told nobody why. The same types come from the work itself, so only the
 * stack trace ties such an exception to a commit.
 */
final class UnseenCommits {
    /** A method of Spring's that others implement. */
    record Hook(Class<?> type, String method) {
        /** A lambda's name holds that of the method around it. */
        boolean isAt(StackTraceElement frame) {
            if (!List.of(frame.getMethodName().split("\\$", -1)).contains(method)) {
                return false;
            }
            try {
                return type.isAssignableFrom(ClassUtils.forName(frame.getClassName(), null));
            } catch (ClassNotFoundException | LinkageError cannotTell) {
                return true;
            }
        }
    }

    static final Hook COMMIT = new Hook(TransactionManager.class, "doCommit");

    static final List<Hook> AFTERWARDS = List.of(
            new Hook(TransactionSynchronization.class, "afterCommit"),
            new Hook(org.springframework.transaction.reactive.TransactionSynchronization.class, "afterCommit"),
            new Hook(TransactionExecutionListener.class, "afterCommit"));

    private UnseenCommits() {}

    static boolean threw(Throwable thrown) {
        return cameFrom(thrown, COMMIT);
    }

    /** When a reactive callback throws, Spring trips over its own state, and the callback's exception is only a suppressed one. */
    static boolean threwAfterwards(Throwable thrown) {
        return Causes.withSuppressed(thrown)
                .anyMatch(each -> AFTERWARDS.stream().anyMatch(hook -> cameFrom(each, hook)));
    }

    /** Frames that this thread is still inside belong to some outer commit, whose callback is running the work. */
    private static boolean cameFrom(Throwable thrown, Hook hook) {
        return Causes.of(thrown)
                .mapToLong(cause -> frames(cause, hook))
                .anyMatch(count -> count > 0 && count > frames(new Throwable(), hook));
    }

    private static long frames(Throwable thrown, Hook hook) {
        return Stream.of(thrown.getStackTrace()).filter(hook::isAt).count();
    }
}
