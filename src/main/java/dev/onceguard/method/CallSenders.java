package dev.onceguard.method;

import dev.onceguard.record.Sender;
import dev.onceguard.record.Sender.Part;
import dev.onceguard.record.Submission;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Says who makes a call of a bean method or of plain code. */
@RequiredArgsConstructor
public final class CallSenders {
    /** Reads the request and the login of the calling thread. */
    public interface OfThread {
        Sender read(boolean withLogin);
    }

    private static final ThreadLocal<@Nullable Sender> HANDED = new ThreadLocal<>();

    private final OfThread ofThread;

    /** A thread that was handed a sender may since have chosen another tenant, so this is asked at each call. */
    private final Supplier<Sender> tenant;

    /** Runs blocking code for reactive code, on a thread that has neither its request nor its login. */
    public static <T extends @Nullable Object> T as(Sender sender, Callable<T> code) throws Exception {
        Runnable takeBack = hand(sender);
        try {
            return code.call();
        } finally {
            takeBack.run();
        }
    }

    /** Makes it the sender of this thread's calls, and returns what undoes that. */
    public static Runnable hand(Sender sender) {
        Sender before = HANDED.get();
        HANDED.set(sender);
        return () -> HANDED.set(before);
    }

    /** Makes the calls of a task that another thread runs through it count as this thread's. */
    public Executor carrier() {
        Sender sender = current(true);
        return task -> {
            Runnable takeBack = hand(sender);
            try {
                task.run();
            } finally {
                takeBack.run();
            }
        };
    }

    public static boolean isHanded() {
        return HANDED.get() != null;
    }

    /** A fingerprint says by itself what must be the same, whoever calls. */
    public static boolean countsLogin(GuardedMethod method) {
        return method.annotation().fingerprint().isEmpty();
    }

    /** It never fails. */
    public Sender current(boolean withLogin) {
        return ofOrigin(withLogin).and(tenant.get());
    }

    private Sender ofOrigin(boolean withLogin) {
        Sender handed = HANDED.get();
        if (handed != null) {
            return withLogin ? handed : handed.without(Part.LOGIN);
        }
        try {
            return ofThread.read(withLogin);
        } catch (RuntimeException ended) {
            // The application has passed its request on to this thread, and the container has since taken that back.
            return Sender.NONE;
        }
    }

    /** Arguments count only beside a login. Those that cannot be read count as different whenever the login is. */
    static Submission sent(Submission submission, Sender sender, @Nullable Object[] arguments) {
        Long login = sender.digests().get(Part.LOGIN);
        if (login == null) {
            return submission.withSender(sender);
        }
        String digest = ArgumentDigest.of(arguments);
        return submission.withSender(sender.with(Part.ARGUMENTS, List.of(digest != null ? digest : login.toString())));
    }
}
