package dev.onceguard.testing;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;

import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Work that a test controls and counts. A request names its job in a header, which is no part of its fingerprint. Jobs
 * are shared by all applications in one JVM.
 */
public final class Job {
    private static final Map<String, Job> ALL = new ConcurrentHashMap<>();

    public final String id;
    private final AtomicInteger runs = new AtomicInteger();
    private final CompletableFuture<Boolean> gate = new CompletableFuture<>();

    private Job(String id) {
        this.id = id;
    }

    public static Job create() {
        return named(UUID.randomUUID().toString());
    }

    public static Job named(String id) {
        return ALL.computeIfAbsent(id, Job::new);
    }

    /** A request for this job, with the job's id as its key. */
    public Call at(Server server, String path) {
        return withoutKey(server, path).key(id);
    }

    public Call withoutKey(Server server, String path) {
        return server.post(path).header("Job", id);
    }

    /** Counts a run, and follows the script: "wait" until opened or "linger" 2 s, then "fail", "error", "timeout" or "interrupt". */
    public int run(String script) {
        int run = runs.incrementAndGet();
        String steps = String.valueOf(script);
        if (steps.contains("wait")) {
            gate.orTimeout(60, SECONDS).join();
        }
        if (steps.contains("linger")) {
            gate.completeOnTimeout(true, 2, SECONDS).join();
        }
        if (steps.contains("interrupt")) {
            Thread.currentThread().interrupt();
        }
        if (steps.contains("fail")) {
            throw new IllegalStateException("asked to fail");
        }
        if (steps.contains("error")) {
            throw new LinkageError("asked to err");
        }
        if (steps.contains("timeout")) {
            throw new UncheckedIOException(new SocketTimeoutException("asked to time out"));
        }
        return run;
    }

    public int runs() {
        return runs.get();
    }

    /** Sends the request, and returns once its work is waiting to be opened. */
    public CompletableFuture<Reply> begin(Call call, String then) {
        int before = runs();
        CompletableFuture<Reply> reply = call.header("Script", "wait " + then).start();
        await().pollInterval(Duration.ofMillis(5)).until(() -> runs() > before);
        return reply;
    }

    public void open() {
        gate.complete(true);
    }
}
