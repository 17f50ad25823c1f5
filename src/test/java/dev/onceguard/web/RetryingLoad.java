package dev.onceguard.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Server;
import dev.onceguard.testing.Together;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** Clients that keep sending new keys and tokens, and repeating old ones, while a test breaks something. */
final class RetryingLoad {
    record Sent(Job job, Call call) {}

    final List<Sent> sent = new CopyOnWriteArrayList<>();
    private final Set<String> outcomes = ConcurrentHashMap.newKeySet();
    private final AtomicInteger successes = new AtomicInteger();
    private final CompletableFuture<?> clients;
    private volatile boolean stopped;

    RetryingLoad(Server app) {
        clients = Together.background(() -> Together.run(6, seed -> {
            Random random = new Random(seed);
            while (!stopped) {
                Job job = Job.create();
                Reply token = random.nextBoolean() ? app.get("/token").send() : null;
                sent.add(new Sent(
                        job,
                        token != null && token.status() == 200
                                ? job.withoutKey(app, "/order").key(token.text())
                                : job.at(app, "/charge")));
                for (int repeat = 0; repeat < 3; repeat++) {
                    String outcome = sent.get(Math.max(0, sent.size() - 1 - (repeat == 0 ? 0 : random.nextInt(100))))
                            .call()
                            .outcome();
                    outcomes.add(outcome);
                    successes.addAndGet(outcome.equals("201") ? 1 : 0);
                }
            }
            return seed;
        }));
    }

    void awaitSuccesses() {
        int before = successes.get();
        await().until(() -> successes.get() > before + 100);
    }

    /** Stops, repeats every request once more, and returns all outcomes seen. */
    Set<String> finish() {
        stopped = true;
        clients.join();
        sent.forEach(each -> outcomes.add(each.call().outcome()));
        assertThat(sent).extracting(each -> each.job().runs()).isSubsetOf(0, 1);
        return outcomes;
    }
}
