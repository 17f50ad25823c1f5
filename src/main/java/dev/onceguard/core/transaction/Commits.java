package dev.onceguard.core.transaction;

import static java.util.Objects.requireNonNullElseGet;

import dev.onceguard.core.WorkMethod;
import java.util.concurrent.atomic.AtomicInteger;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** What became of one run's commits. {@link CommitListener} reports those on its own thread. */
@RequiredArgsConstructor
final class Commits {
    private static final ThreadLocal<@Nullable Commits> CURRENT = new ThreadLocal<>();

    private final AtomicInteger failed = new AtomicInteger();
    private final AtomicInteger unknown = new AtomicInteger();
    private final LostCommit lostBefore = LostCommit.latest();
    private final @Nullable WorkMethod method;
    private volatile boolean ownCommitted;

    /** Those of the innermost run on this thread. A run around it needs no word: the inner record guards the effect. */
    static Commits current() {
        return requireNonNullElseGet(CURRENT.get(), () -> new Commits(null));
    }

    Runnable enter() {
        Commits outer = CURRENT.get();
        CURRENT.set(this);
        return () -> CURRENT.set(outer);
    }

    boolean isEntered() {
        return equals(CURRENT.get());
    }

    /** Spring names a method's transaction after the bean's class, which may be a generated subclass, and the method. */
    void committed(String transactionName) {
        if (method != null
                && transactionName
                        .replaceFirst("\\$\\$[^.]*", "")
                        .equals(ClassUtils.getQualifiedMethodName(method.method(), method.beanClass()))) {
            ownCommitted = true;
        }
    }

    /** A commit threw, and Spring rolled back. That proves nothing if the commit's reply was lost. */
    void failed() {
        failed.incrementAndGet();
    }

    /** A commit threw, and Spring does not know its result, or a callback threw after it had gone through. */
    void unknown() {
        unknown.incrementAndGet();
    }

    /** Spring reports every failed commit that it does not roll back as unknown, and gives the exception afterwards. */
    void explained(Throwable failure) {
        if (CommitFailures.isRefusal(failure)) {
            unknown.decrementAndGet();
        }
    }

    boolean ownCommitted() {
        return ownCommitted;
    }

    /** Whether the work's failure may hide a commit that went through. */
    boolean leftUnknown(@Nullable Throwable thrown) {
        return lostBefore.laterOneMayBeOf(thrown)
                || unknown.get() > 0
                || (thrown != null
                        && (UnseenCommits.threwAfterwards(thrown)
                                || (UnseenCommits.threw(thrown) && !CommitFailures.isRefusal(thrown))));
    }

    /** Whether a commit failed, and the work's failure does not show that the database refused it. */
    boolean leftUnexplained(@Nullable Throwable thrown) {
        return failed.get() > 0 && (thrown == null || !CommitFailures.isRefusal(thrown));
    }
}
