package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.onceguard.store.PendingCall;
import dev.onceguard.store.Stages;
import dev.onceguard.store.StoreException;
import dev.onceguard.store.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Lets work start only on a Redis that is known to keep its records. Once it has been asked, it looks at every primary each second,
 * so that no request has to. A look that gets no reply leaves the verdict as it was.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A look's result is the verdict.
final class Durability implements AutoCloseable {
    private static final Duration EVERY = Duration.ofSeconds(1);
    private static final int LOOKS_PER_DISCOVERY = 60;
    private static final String UNTOLD = "?";
    private static final String CURES = ". Or set onceguard.redis.accept-loss=true, to accept that work may run twice.";

    /** What one primary says of itself. */
    private record Server(String maxMemory, String policy, String appendOnly, String replicas) {
        static Server of(String reply) {
            List<String> fields = List.of(reply.split(" "));
            return new Server(fields.get(0), fields.get(1), fields.get(2), fields.get(3));
        }

        @Nullable
        String eviction() {
            if (maxMemory.equals("0") || policy.equals("noeviction")) {
                return null;
            }
            return maxMemory.equals(UNTOLD) || policy.equals(UNTOLD)
                    ? "INFO does not tell its maxmemory and maxmemory-policy. Give its user +info"
                    : "it has a maxmemory, and its maxmemory-policy is " + policy
                            + ". Configure it with: maxmemory-policy noeviction";
        }

        boolean persists() {
            return appendOnly.equals("1") || !List.of("0", UNTOLD).contains(replicas);
        }

        String whyNotPersistent() {
            return appendOnly.equals(UNTOLD) || replicas.equals(UNTOLD)
                    ? "INFO does not tell whether it has an append-only file or a replica. Give its user +info"
                    : "it has neither an append-only file nor a replica. Run redis-cli CONFIG SET appendonly yes,"
                            + " and configure it with: appendonly yes";
        }
    }

    /** The danger is why Redis may lose records, with the cures, or null if it keeps them. */
    private record Verdict(@Nullable String danger) {
        static Verdict of(@Nullable String reason) {
            return new Verdict(reason == null ? null : "Redis may lose records, since " + reason + CURES);
        }
    }

    private static final Verdict SAFE = Verdict.of(null);

    private final ScriptRunner runner;
    private final Primaries primaries;
    private final String mark;
    private final Duration timeout;
    private final Threads.Repeated timer;
    private final AtomicReference<@Nullable CompletableFuture<Verdict>> latest = new AtomicReference<>();
    private volatile @Nullable Verdict verdict;

    // One look follows another, so these need no lock.
    private boolean hasPersisted;
    private int looks;

    Durability(RedisConnectionFactory factory, ScriptRunner runner, String prefix, Duration storeTimeout) {
        this.runner = runner;
        this.primaries = new Primaries(factory, prefix, route -> ask(Script.IDENTIFY, route));
        // No scan finds it, since the name of a record has braces.
        this.mark = prefix + "durable";
        // Finding the shards takes hundreds of calls, which may have to share a small pool.
        this.timeout = storeTimeout.multipliedBy(5);
        this.timer = Threads.repeat("durability", EVERY, () -> {
            if (latest.get() != null) {
                look();
            }
        });
    }

    /** Fails with an IllegalStateException if Redis may lose records, and with a StoreException if it does not answer. */
    CompletableFuture<?> check() {
        return look().thenAccept(found -> {
            if (found.danger() != null) {
                throw new IllegalStateException(found.danger());
            }
        });
    }

    /** Makes the call if Redis keeps its records. Until that is first known, the call waits for a look. */
    <T> CompletableFuture<T> admit(Supplier<CompletableFuture<T>> call) {
        return verdict != null ? unlessUnsafe(call) : look().thenCompose(found -> unlessUnsafe(call));
    }

    /** Makes the call unless Redis has been found to lose records. It starts no look. */
    <T> CompletableFuture<T> unlessUnsafe(Supplier<CompletableFuture<T>> call) {
        Verdict known = verdict;
        String danger = known == null ? null : known.danger();
        return danger == null ? call.get() : failedFuture(new StoreException(danger, false));
    }

    /** The look that is under way, or else a new one. */
    private CompletableFuture<Verdict> look() {
        CompletableFuture<Verdict> next = new CompletableFuture<>();
        CompletableFuture<Verdict> last = latest.get();
        if (last != null && !last.isDone()) {
            return last;
        }
        if (!latest.compareAndSet(last, next)) {
            return look();
        }
        completedFuture(++looks % LOOKS_PER_DISCOVERY == 0 || !SAFE.equals(verdict))
                .thenCompose(anew -> timed(anew ? primaries.discover() : primaries.lastDiscovered()))
                .thenCompose(this::judge)
                .whenComplete((found, failure) -> {
                    if (failure == null) {
                        verdict = found;
                        next.complete(found);
                    } else {
                        // Whatever became of the look, no call that waits for it has been sent.
                        next.completeExceptionally(StoreException.unsent(failure));
                    }
                });
        return next;
    }

    private CompletableFuture<Verdict> judge(Primaries.Servers servers) {
        return Stages.all(servers.routes().stream().map(this::describe).toList())
                .thenCompose(all -> {
                    String evicts = all.stream()
                            .flatMap(server -> Stream.ofNullable(server.eviction()))
                            .findFirst()
                            .orElse(
                                    servers.doubt() == null
                                            ? null
                                            : "not all of its servers can be asked. " + servers.doubt());
                    return evicts != null ? completedFuture(Verdict.of(evicts)) : judgePersistence(all);
                });
    }

    /** One server that evicts is enough, even while another does not answer. */
    private CompletableFuture<Server> describe(String route) {
        return ask(Script.DURABILITY, route).thenApply(reply -> {
            Server server = Server.of(reply);
            if (server.eviction() != null) {
                verdict = Verdict.of(server.eviction());
            }
            return server;
        });
    }

    /** A promoted replica may have neither a file nor a replica of its own, so having passed once is enough. */
    private CompletableFuture<Verdict> judgePersistence(List<Server> all) {
        Optional<Server> fleeting =
                all.stream().filter(server -> !server.persists()).findFirst();
        return ask(Script.MARK, mark, fleeting.isEmpty()).thenApply(reply -> {
            hasPersisted |= reply.equals("Y");
            return hasPersisted ? SAFE : Verdict.of(fleeting.orElseThrow().whyNotPersistent());
        });
    }

    private CompletableFuture<String> ask(Script script, String key, Object... arguments) {
        return timed(runner.run(ScriptCall.of(script, List.of(key), arguments)))
                .thenApply(reply -> new String(reply, UTF_8));
    }

    /** No caller's timeout covers a look, and one that hung would be the last. */
    private <T> CompletableFuture<T> timed(CompletableFuture<T> call) {
        return call.orTimeout(timeout.toMillis(), MILLISECONDS).whenComplete((reply, failure) -> {
            if (failure instanceof TimeoutException && call instanceof PendingCall<?> pending) {
                pending.giveUp();
            }
        });
    }

    @Override
    public void close() {
        timer.close();
        primaries.close();
    }
}
