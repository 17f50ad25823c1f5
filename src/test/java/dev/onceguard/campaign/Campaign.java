package dev.onceguard.campaign;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.FaultProxy;
import dev.onceguard.testing.Together;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import lombok.SneakyThrows;

/** Runs retrying clients against three instances under random faults, and checks the promise. */
public final class Campaign {
    static final List<String> STORES = List.of(
            "redis",
            "sentinel",
            "transactional",
            "checkout",
            "checkout-redis",
            "finishing",
            "finishing-redis",
            "gateway",
            "webflux",
            "mongodb");

    /** Cold instances on a slow machine answer too little in a few seconds for the rarer faults to be drawn. */
    private static final int LEAST_ANSWERED = 3000;

    private final History history = new History();
    private final Path file;
    private final Journal journal;
    private final Clients clients;
    private final Shoppers shoppers = new Shoppers(history);
    /** Whether the work's effects are rows of a database, and need no operator. */
    private final boolean transactional;
    /** Whether they are transfers in another database. It has no operator either, so that no key may have two. */
    private final boolean transfers;

    @SneakyThrows
    private Campaign(String store) {
        file = Files.createTempFile("onceguard-journal", ".txt");
        journal = new Journal(file);
        transactional = store.equals("transactional") || store.startsWith("checkout") || store.startsWith("finishing");
        transfers = store.equals("webflux");
        String path = transactional ? "/" + store.replace("-redis", "") : "/work";
        clients = new Clients(history, transfers ? TransferApp::pathOf : job -> path, transfers);
    }

    /** Arguments: the seconds for each store, the seed, and optionally the stores. */
    public static void main(String[] args) {
        assertThat(args)
                .as("usage: campaign/run SECONDS SEED [" + String.join("|", STORES) + "]...")
                .hasSizeGreaterThan(1);
        List<String> stores = args.length > 2 ? List.of(args).subList(2, args.length) : STORES;
        assertThat(stores).isSubsetOf(STORES);
        long violations = stores.stream()
                .mapToLong(store -> run(store, Integer.parseInt(args[0]), Long.parseLong(args[1]), false)
                        .violations
                        .size())
                .sum();
        System.exit(violations == 0 ? 0 : 1);
    }

    @SneakyThrows
    static History run(String store, int seconds, long seed, boolean broken) {
        Campaign campaign = new Campaign(store);
        try (Stage stage = new Stage(
                store,
                broken,
                campaign.history,
                "campaign.journal=" + campaign.file,
                "campaign.broken=" + (broken ? store : "nothing"),
                "checkout.steps=" + !broken,
                "onceguard.lease=2s",
                "onceguard.store-timeout=1s",
                "management.endpoints.web.exposure.include=onceguard",
                "management.endpoint.onceguard.access=unrestricted",
                "management.observations.enable.all=false",
                "server.tomcat.max-keep-alive-requests=-1",
                "logging.level.root=OFF")) {
            campaign.storm(stage, seconds, seed, !broken);
            if (stage.market != null) {
                campaign.shoppers.check(stage);
            } else {
                campaign.check(stage);
            }
            History history = campaign.history;
            System.out.printf(
                    "%s: %d answered requests for %d keys, %d faults, %d violations%n  %s%n  %s%n",
                    store,
                    history.answered(),
                    history.answers.size(),
                    history.faults.values().stream().mapToInt(count -> count).sum(),
                    history.violations.size(),
                    history.faults,
                    history.outcomes);
            history.violationsByKind()
                    .values()
                    .forEach(kind -> System.out.println("  " + kind.size() + " like: " + kind.get(0)));
            return history;
        } finally {
            Files.delete(campaign.file);
        }
    }

    private void storm(Stage stage, int seconds, long seed, boolean faults) {
        long end = System.nanoTime() + SECONDS.toNanos(seconds);
        // A restart or a store's fault keeps the instances busy for long, so that chance alone may never get to kill
        // one.
        long killAt = end - SECONDS.toNanos(seconds) * 2 / 3;
        AtomicBoolean killOwed = new AtomicBoolean(faults);
        BooleanSupplier over = () -> System.nanoTime() > end && history.answered() >= LEAST_ANSWERED && !killOwed.get();
        List<Integer> direct = stage.instances.stream().map(AppProcess::port).toList();
        List<Integer> proxied =
                stage.clientProxies.stream().map(FaultProxy::port).toList();
        CompletableFuture<Void> load = Together.inBackground(
                stage.market != null
                        ? () -> shoppers.runUntil(stage.market, over, direct, proxied, seed)
                        : () -> clients.runUntil(over, direct, proxied, seed));
        CompletableFuture<Void> unguarded = Together.inBackground(() -> {
            if (stage.kind.equals("transactional")) {
                clients.writeUnguardedUntil(over, direct);
            }
        });
        CompletableFuture<Void> lostCommits = Together.inBackground(() -> {
            if (transfers) {
                stage.loseCommitRepliesUntil(over);
            }
        });
        Random random = new Random(seed);
        if (stage.provider != null) {
            stage.provider.misbehave(seed);
        }
        CompletableFuture<Void> operator = transactional || transfers
                ? CompletableFuture.completedFuture(null)
                : Together.inBackground(
                        () -> new Operator(journal, new Random(seed)).settleUntil(over, stage.current()));
        while (!over.getAsBoolean()) {
            LockSupport.parkNanos(MILLISECONDS.toNanos(200 + random.nextInt(1000)));
            if (killOwed.get() && System.nanoTime() > killAt) {
                stage.kill(random);
                killOwed.set(false);
            } else if (faults) {
                stage.strike(random);
            }
        }
        stage.recover();
        load.join();
        unguarded.join();
        lostCommits.join();
        operator.join();
    }

    /** Sends every key once more. It must be done, or free and so run now, or listed for the operator. */
    private void check(Stage stage) throws IOException {
        stage.checkInstances();
        // A checkout whose lookup went unanswered is unknown only until its next retry.
        String ended = stage.provider != null ? "201.*" : "201.*|409 duplicate|409 outcome_unknown";
        Queue<String> jobs = new ConcurrentLinkedQueue<>(history.answers.keySet());
        Set<String> unknown = ConcurrentHashMap.newKeySet();
        Together.run(Clients.COUNT, client -> {
            for (String job = jobs.poll(); job != null; job = jobs.poll()) {
                if (!isDone(job, stage.current().get(client % stage.current().size()), ended)) {
                    unknown.add(job);
                }
                // The last release may refuse it, but must neither run it again nor give another answer.
                if (stage.isMixed()) {
                    clients.send(job, stage.instances.get(2).port());
                }
            }
            return client;
        });
        unknown.removeAll(Operator.listed(stage.instances.get(0)).keySet());
        // A completion from the backlog may have settled one between the two looks.
        unknown.stream()
                .filter(job -> !isDone(job, stage.instances.get(0), ended))
                .forEach(job -> history.violations.add(job + " is neither done, free nor listed"));
        if (stage.provider != null) {
            history.checkBooks(stage.provider);
            System.out.println("The provider lost a reply or timed out " + stage.provider.faults + " times");
        }
        if (transactional) {
            history.checkRows(stage.rows());
        } else if (transfers) {
            history.checkTransfers(stage.database
                    .sql()
                    .sql("SELECT job, run, side FROM entries")
                    .query((row, n) -> new History.Entry(row.getString(1), row.getString(2), row.getString(3)))
                    .list());
        } else {
            history.checkRuns(Files.readAllLines(file));
        }
    }

    /** Sends the job until it has one of the outcomes that end it. */
    private boolean isDone(String job, AppProcess instance, String ended) {
        long patience = System.nanoTime() + SECONDS.toNanos(40);
        String outcome = clients.send(job, instance.port());
        while (!outcome.matches(ended) && System.nanoTime() < patience) {
            LockSupport.parkNanos(MILLISECONDS.toNanos(20));
            outcome = clients.send(job, instance.port());
        }
        return outcome.matches(History.DONE);
    }
}
