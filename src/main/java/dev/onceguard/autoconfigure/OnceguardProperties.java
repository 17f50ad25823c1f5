package dev.onceguard.autoconfigure;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.http.HttpSettings;
import dev.onceguard.http.routes.RouteSettings;
import dev.onceguard.record.Sender;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.Durations;
import dev.onceguard.run.Settings;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;
import org.springframework.util.unit.DataSize;

/**
 * The settings under {@code onceguard}.
 *
 * @param enabled Whether to guard at all. False is for an application's tests.
 * @param store Where tokens and records are kept: redis, jdbc, memory, or the name of a store that a dependency adds.
 * @param filterOrder Order of the servlet filter. By default it is last, inside filters that decrypt or rewrite bodies.
 * @param keyHeaders Request headers in which a key or a token may travel.
 * @param routes Rules that guard handlers which have no annotation. The first that fits a request decides.
 * @param tokenParameter Query or form parameter in which a token may travel.
 * @param keyPrefix Start of every name in the store. Applications that share a store choose one each.
 * @param businessTypes Business types that tokens are issued for and keys are cancelled of, besides those that annotations and rules name.
 * @param tokenTtl How long an unspent token lives.
 * @param retention How long a record is kept after its run ends.
 * @param unfinishedRetention How long an operation that is in doubt or stopped halfway is kept, from its claim.
 * @param statusPath Path under which a client asks about its key, and cancels it. Off unless it is set.
 * @param refuseLateKeys Whether a version 7 UUID that is older than the retention, and has no record, is refused.
 * @param retryFor Exceptions which say that work had no effect, and free its key even after a commit or a timeout.
 * @param lease How long a run may go without a heartbeat before it counts as vanished.
 * @param upstreamTimeout In a gateway: longest wait for a guarded request's answer from its backend.
 * @param storeTimeout Longest wait for one store call, whatever the driver's and the pool's settings are.
 */
@ConfigurationProperties("onceguard")
public record OnceguardProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("redis") String store,
        @DefaultValue("2147483647") int filterOrder,
        @DefaultValue("Idempotency-Key") List<String> keyHeaders,
        @DefaultValue List<RouteSettings> routes,
        @DefaultValue("token") String tokenParameter,
        @DefaultValue("idempotent:") String keyPrefix,
        @DefaultValue List<String> businessTypes,
        @DefaultValue("5m") Duration tokenTtl,
        @DefaultValue("24h") Duration retention,
        @DefaultValue("30d") Duration unfinishedRetention,
        @Nullable String statusPath,
        @DefaultValue("false") boolean refuseLateKeys,
        @DefaultValue List<Class<?>> retryFor,
        @DefaultValue("30s") Duration lease,
        @DefaultValue("2s") Duration storeTimeout,
        @DefaultValue("60s") Duration upstreamTimeout,
        @DefaultValue Caller caller,
        @DefaultValue Encryption encryption,
        @DefaultValue Finishing finishing,
        @DefaultValue Redis redis,
        @DefaultValue Jdbc jdbc,
        @DefaultValue Memory memory,
        @DefaultValue Limits limits) {
    /** When to create the table. */
    public enum InitializeSchema {
        EMBEDDED,
        ALWAYS,
        NEVER
    }

    /**
     * What names a caller. A change to these renames the records of the callers that it concerns.
     *
     * @param claims JWT claims that name the caller, such as iss and sub.
     * @param headers Request headers that are added to the caller's name, such as a tenant's.
     * @param session Whether a guest with a session is a caller of their own.
     */
    public record Caller(
            @DefaultValue List<String> claims,
            @DefaultValue List<String> headers,
            @DefaultValue("false") boolean session) {
        public Caller {
            Assert.isTrue(
                    claims.stream().noneMatch(String::isBlank), "onceguard.caller.claims must not have a blank name");
            requireHeaderNames("onceguard.caller.headers", headers);
        }

        boolean isSet() {
            return session || !claims.isEmpty() || !headers.isEmpty();
        }
    }

    /**
     * Encryption of what is stored. The keys are checked after binding, whose errors print the value.
     *
     * @param keys Keys of 256 bits in Base64. The first writes, and all of them read.
     */
    public record Encryption(@DefaultValue List<String> keys) {
        @Override
        public String toString() {
            return "Encryption[hidden]";
        }
    }

    /**
     * The background, which finishes work that has finishWithin.
     *
     * @param threads Tries that this instance makes at once for each business type, not counting slow ones. With 0 it leaves them to other instances.
     */
    public record Finishing(@DefaultValue("4") int threads) {
        public Finishing {
            Assert.isTrue(threads >= 0 && threads <= 1000, "onceguard.finishing.threads must be from 0 to 1000");
        }
    }

    /**
     * The JDBC store.
     *
     * @param initializeSchema When to create the table at start-up.
     */
    public record Jdbc(@DefaultValue("embedded") InitializeSchema initializeSchema) {}

    /**
     * The Redis store.
     *
     * @param minReplicas Work starts only after this many replicas hold its claim.
     * @param acceptLoss Whether to run on a Redis that can evict records or lose them in a restart, and so run work twice.
     */
    public record Redis(
            @DefaultValue("0") int minReplicas,
            @DefaultValue("false") boolean acceptLoss) {
        public Redis {
            Assert.isTrue(minReplicas >= 0, "onceguard.redis.min-replicas must not be negative");
        }
    }

    /**
     * The memory store.
     *
     * @param maxSize About how much heap it may take before it refuses new keys and tokens.
     */
    public record Memory(@DefaultValue("64MB") DataSize maxSize) {
        public Memory {
            Assert.isTrue(maxSize.toBytes() > 0, "onceguard.memory.max-size must be above 0");
        }
    }

    public OnceguardProperties {
        // Braces would change a key's cluster slot, and wildcards what a scan finds.
        Assert.isTrue(
                keyPrefix.matches("[A-Za-z0-9_.:/-]{1,64}"),
                "onceguard.key-prefix must be 1 to 64 letters, digits or any of _ . : / -");
        Assert.notEmpty(keyHeaders, "onceguard.key-headers must name a header");
        requireHeaderNames("onceguard.key-headers", keyHeaders);
        Assert.hasText(tokenParameter, "onceguard.token-parameter must not be blank");
        statusPath = StringUtils.hasText(statusPath) ? statusPath.strip().replaceFirst("^/?(.*?)/?$", "/$1") : null;
        Assert.isTrue(
                statusPath == null || statusPath.matches("(/[\\w.~-]+)+"),
                "onceguard.status-path must be a path with no pattern, such as /operations");
        businessTypes.forEach(BusinessTypes::checked);
        Assert.isTrue(
                retryFor.stream().allMatch(Throwable.class::isAssignableFrom),
                "onceguard.retry-for must name classes of exceptions");
        Durations.checked("onceguard.token-ttl", tokenTtl);
        Durations.checked("onceguard.retention", retention);
        Durations.checked("onceguard.unfinished-retention", unfinishedRetention);
        Durations.checked("onceguard.upstream-timeout", upstreamTimeout);
        Durations.checked("onceguard.lease", lease);
        Durations.checked("onceguard.store-timeout", storeTimeout);
    }

    /**
     * Bounds on what one instance takes on.
     *
     * @param requestSize Largest body of a guarded request. Uploads follow Spring's multipart limits.
     * @param responseSize Largest answer that is stored. A larger one is delivered whole, and a repeat gets duplicate.
     * @param bufferSize Most memory for all the bodies and answers that are held at once. By default an eighth of the heap.
     * @param tokensPerSecond Most tokens that one instance issues in a second.
     * @param waiters Most duplicates that wait for a running answer at once; further ones get in_progress.
     * @param runTime A lease is not renewed after its work has run this long.
     */
    public record Limits(
            @DefaultValue("10MB") DataSize requestSize,
            @DefaultValue("1MB") DataSize responseSize,
            @Nullable DataSize bufferSize,
            @DefaultValue("10000") int tokensPerSecond,
            @DefaultValue("64") int waiters,
            @DefaultValue("24h") Duration runTime) {
        public Limits {
            for (DataSize size : List.of(requestSize, responseSize)) {
                Assert.isTrue(
                        !size.isNegative() && size.toMegabytes() <= 256,
                        "onceguard.limits.request-size and response-size must be from 0 to 256MB");
            }
            Assert.isTrue(tokensPerSecond > 0, "onceguard.limits.tokens-per-second must be at least 1");
            Assert.isTrue(waiters >= 0, "onceguard.limits.waiters must not be negative");
            Durations.checked("onceguard.limits.run-time", runTime);
            long least = leastBuffer(requestSize, responseSize);
            Assert.isTrue(
                    bufferSize == null || bufferSize.toBytes() >= least,
                    () -> "onceguard.limits.buffer-size must be at least " + (least / 1024 + 1)
                            + "KB, to hold one request and its answer at their limits. Raise it, or lower request-size");
        }

        private static long leastBuffer(DataSize requestSize, DataSize responseSize) {
            return BufferBudget.neededFor(requestSize.toBytes() + responseSize.toBytes());
        }

        long bufferBytes() {
            return bufferSize != null
                    ? bufferSize.toBytes()
                    : Math.max(Runtime.getRuntime().maxMemory() / 8, leastBuffer(requestSize, responseSize));
        }
    }

    private static void requireHeaderNames(String property, List<String> names) {
        Assert.isTrue(
                names.stream().allMatch(name -> name.matches("[\\w!#$%&'*+.^`|~-]+")),
                property + " must be names of headers");
    }

    Settings settings(Sender application) {
        return new Settings(
                tokenTtl,
                retention,
                unfinishedRetention,
                lease,
                storeTimeout,
                limits.runTime(),
                limits.waiters(),
                limits.tokensPerSecond(),
                finishing.threads(),
                refuseLateKeys,
                retryFor.stream()
                        .<Class<? extends Throwable>>map(type -> type.asSubclass(Throwable.class))
                        .toList(),
                encryption.keys(),
                application);
    }

    HttpSettings httpSettings() {
        return new HttpSettings(
                keyHeaders,
                tokenParameter,
                (int) limits.requestSize().toBytes(),
                (int) limits.responseSize().toBytes(),
                limits.bufferBytes());
    }
}
