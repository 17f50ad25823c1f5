package dev.onceguard.run;

import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The one rule on causes: whether an exception says that a call was cut off, by a timeout, an interrupt, a cancellation or a
 * broken connection. Such a call may have had its effect. Drivers share no types for this, so a cause is known by the name of
 * its class or of a superclass, and by its message only where a library has one class for several things.
 */
public enum Cutoff {
    /** No cause speaks of one. */
    NONE,
    /** The call never left: its connection was not made, or it waited for a pool or a lock. */
    UNSENT,
    /** The call was an HTTP request that only reads. */
    READ,
    /** The call was to an SQL database, so a transaction that did not commit has taken it back. */
    DATABASE,
    /** Any other call. */
    CALL;

    private static final Predicate<Throwable> TIMEOUT = named(".*Time(out|Out|dOut).*");

    private static final Predicate<Throwable> CUT = TIMEOUT.or(named("(Interrupted(IO)?|Cancellation|Socket|SSL|EOF"
                    + "|ClosedChannel|ClientAbort|Aborted|PrematureClose|NoHttpResponse|TruncatedChunk|StreamReset"
                    + "|ResourceAccess|WebClientRequest|OutcomeUnknown|SQLRecoverable|MongoSocket"
                    + "|(Jedis|SQLNonTransient)Connection|.*Connection(Closed|Reset|Failure))Exception"))
            .or(saying(
                            "IOException",
                            "(?is).*(connection|broken pipe|\\bEOF\\b|end of stream|GOAWAY|RST_STREAM|received no bytes).*")
                    .and(named("(FileSystem|FileNotFound|Jackson)Exception").negate()))
            // A proxy's word for a connection that broke behind it.
            .or(named("BadGateway"))
            .or(saying("HttpResponseException", "(?s)HTTP protocol violation.*"))
            .or(saying("Status(Runtime)?Exception", "(?s)(DEADLINE_EXCEEDED|CANCELLED).*"));

    private static final Predicate<Throwable> NEVER_LEFT = named("(Connect|UnknownHost|NoRouteToHost|UnresolvedAddress"
                    + "|SSLHandshake|MongoSocketOpen|MongoTimeout|.*(Connect|ConnectionRequest|Pool|PoolAcquire|Lock)Timeout"
                    + "|SQLTransientConnection|CannotGetJdbcConnection|CannotCreateTransaction|PessimisticLock(ingFailure)?)"
                    + "Exception")
            .or(saying("SocketTimeoutException", "(?i)connect time(d )?out"))
            .or(saying("JedisConnectionException", "(?s)Failed to connect.*"))
            .or(saying("R2dbcTimeoutException", "(?s)Connection acquisition.*"));

    private static final String READING = "(GET|HEAD|OPTIONS)";

    private static final Predicate<Throwable> READS = saying(
                    "(RestClient|WebClientResponse)Exception", "(?s)[^\"]*? (on|from) " + READING + " .*")
            .or(named("WebClientRequestException").and(cause -> method(cause).matches(READING)));

    private static final Predicate<Throwable> SQL = named("(SQL|R2dbc|TransactionTimedOut)Exception");

    /** A cause that says where the call stopped outweighs a wrapper that only says that it failed. A 4xx's name says nothing. */
    public static Cutoff of(Throwable thrown) {
        List<Throwable> causes =
                Causes.of(thrown).filter(cause -> !OwnNo.is(cause)).toList();
        if (causes.stream().anyMatch(NEVER_LEFT)) {
            return UNSENT;
        }
        if (causes.stream().noneMatch(CUT)) {
            return NONE;
        }
        if (causes.stream().anyMatch(READS)) {
            return READ;
        }
        return causes.stream().anyMatch(SQL) ? DATABASE : CALL;
    }

    public static boolean isTimeout(Throwable thrown) {
        return Causes.of(thrown).anyMatch(TIMEOUT);
    }

    private static Predicate<Throwable> named(String simpleNames) {
        Predicate<String> fits = Pattern.compile(simpleNames).asMatchPredicate();
        return cause -> Causes.classesOf(cause).map(Class::getSimpleName).anyMatch(fits);
    }

    private static Predicate<Throwable> saying(String simpleNames, String messages) {
        Predicate<String> fits = Pattern.compile(messages).asMatchPredicate();
        return named(simpleNames).and(cause -> fits.test(String.valueOf(cause.getMessage())));
    }

    private static String method(Throwable request) {
        Method getter = ClassUtils.getMethodIfAvailable(request.getClass(), "getMethod");
        return getter == null ? "" : String.valueOf(ReflectionUtils.invokeMethod(getter, request));
    }
}
