package dev.onceguard.campaign;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.steps.CheckoutApp;
import dev.onceguard.steps.Provider;
import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import dev.onceguard.testing.FaultProxy;
import dev.onceguard.testing.GatewayJar;
import dev.onceguard.testing.MongoJars;
import dev.onceguard.testing.MongoProcess;
import dev.onceguard.testing.MongoReplicaSet;
import dev.onceguard.testing.R2dbc;
import dev.onceguard.testing.RedisProcess;
import dev.onceguard.testing.RedisSentinel;
import dev.onceguard.testing.Release;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Together;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import org.springframework.util.FileSystemUtils;

/** A store, three instances, the proxies between them, and the faults that can befall each. */
final class Stage implements AutoCloseable {
    static final String KILL = "kill -9";

    /** Only a real OutOfMemoryError ends a process, and not one that the campaign throws. */
    private static final List<String> FLAGS = List.of("-XX:+ExitOnOutOfMemoryError");

    final String kind;
    /** In a mixed stage, the last one runs the last release. */
    final List<AppProcess> instances;

    final List<FaultProxy> clientProxies;
    Database database;
    Provider provider;
    Market market;
    private final Deque<AutoCloseable> parts = new ArrayDeque<>();
    private final Map<String, Runnable> storeFaults = new LinkedHashMap<>();
    private final IdentityHashMap<Object, CompletableFuture<?>> busy = new IdentityHashMap<>();
    private final History history;
    private FaultProxy storeProxy;

    /** Before the work's database, where that is not the store. */
    private FaultProxy r2dbcProxy;

    /** Behind the instances, where those are gateways. */
    private AppProcess backend;

    Stage(String kind, boolean broken, History history, String... more) {
        this.kind = kind;
        this.history = history;
        List<String> properties = new ArrayList<>(List.of(more));
        switch (kind) {
            case "redis", "gateway", "webflux", "checkout-redis", "finishing-redis" -> {
                RedisProcess redis = own(RedisProcess.durable());
                storeProxy = own(new FaultProxy(redis.port));
                properties.add("spring.data.redis.url=redis://127.0.0.1:" + storeProxy.port());
                storeFaults.put("store restart", () -> {
                    redis.kill();
                    redis.start();
                });
                storeFaults.put(
                        "store full",
                        () -> during(
                                2500,
                                () -> redis.ask(client -> client.configSet("maxmemory", "1")),
                                () -> redis.ask(client -> client.configSet("maxmemory", "0"))));
            }
            case "sentinel" -> {
                RedisSentinel redis = own(new RedisSentinel("appendonly yes"));
                properties.addAll(List.of(redis.with("onceguard.redis.min-replicas=1")));
                storeFaults.put("failover", () -> {
                    RedisProcess old = redis.primary();
                    old.kill();
                    redis.awaitSuccessorOf(old);
                    old.start();
                    redis.awaitHealthy();
                });
                storeFaults.put("planned failover", redis::failOverSafely);
            }
            case "mongodb" -> {
                MongoReplicaSet mongo = own(new MongoReplicaSet());
                // The store must override these defaults.
                String uri = mongo.uri() + "&w=1&readPreference=secondaryPreferred";
                properties.addAll(List.of("onceguard.store=mongodb", "spring.mongodb.uri=" + uri));
                storeFaults.put("failover", () -> depose(mongo, MongoProcess::kill, MongoProcess::start));
                storeFaults.put(
                        "frozen primary", () -> depose(mongo, old -> old.signal("STOP"), old -> old.signal("CONT")));
            }
            default -> {
                database = own(CheckoutApp.database());
                storeProxy = own(new FaultProxy(database.port));
                properties.addAll(List.of(database.with(
                        "spring.datasource.url=" + database.url(storeProxy.port()),
                        "spring.datasource.hikari.initialization-fail-timeout=-1")));
                storeFaults.put("store restart", this::restartDatabase);
            }
        }
        if (broken && kind.equals("redis")) {
            // Instances that share no records, for the checker to catch.
            properties.add("onceguard.key-prefix=${server.port}:");
        }
        if (kind.startsWith("checkout")) {
            openShop(properties);
        } else if (kind.startsWith("finishing")) {
            openMarket(properties);
        }
        instances = switch (kind) {
            case "gateway" -> launchGateways(properties);
            case "webflux" -> launchWebFlux(broken, properties);
            default -> launchApplications(properties);
        };
        clientProxies = instances.stream()
                .map(instance -> own(new FaultProxy(instance.ready().port())))
                .toList();
    }

    /** Beside Redis, an order cannot commit with its step, so the table keeps it from being saved twice. */
    private void openShop(List<String> properties) {
        provider = own(new Provider());
        properties.addAll(List.of(provider.property(), "checkout.failing-inserts=5"));
        if (database == null) {
            database = own(CheckoutApp.database());
            database.sql().sql("CREATE UNIQUE INDEX ON effects (job)").update();
            properties.add("spring.datasource.url=" + database.url());
        }
    }

    private void openMarket(List<String> properties) {
        market = own(new Market());
        database = database != null ? database : own(CheckoutApp.database());
        properties.addAll(List.of(market.property(), "onceguard.status-path=/status"));
        properties.add(0, "spring.datasource.url=" + database.url());
    }

    /** The ids of each job's rows. */
    Map<String, List<String>> rows() {
        return database
                .sql()
                .sql("SELECT job, id FROM effects")
                .query((row, n) -> Map.entry(row.getString(1), row.getString(2)))
                .list()
                .stream()
                .collect(Collectors.groupingBy(
                        Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
    }

    private List<AppProcess> launchApplications(List<String> properties) {
        Path instrumented = RandomErrors.instrumentedClasses();
        own(() -> FileSystemUtils.deleteRecursively(instrumented));
        String today = instrumented
                + File.pathSeparator
                + System.getProperty("java.class.path")
                + (kind.equals("mongodb") ? File.pathSeparator + MongoJars.classPath() : "");
        return List.of(
                launch(today, "jedis", properties),
                launch(today, "lettuce", properties),
                launch(isMixed() ? Release.last().classPath() : today, "jedis", properties));
    }

    /** Version 0.2.0 serves as the broken guard: it detaches work from its caller's transaction, and trusts a failed commit. */
    private List<AppProcess> launchWebFlux(boolean broken, List<String> properties) {
        database = own(new Database("postgresql"));
        database.sql().sql(TransferApp.TABLE).update();
        r2dbcProxy = own(new FaultProxy(database.port));
        storeFaults.put("database restart", this::restartDatabase);
        String classPath = broken ? new Release("0.2.0").classPath() : System.getProperty("java.class.path");
        List<String> settings = with(
                properties,
                "spring.main.web-application-type=reactive",
                "onceguard.caller.headers=User",
                R2dbc.property(r2dbcProxy.port()));
        return Stream.of("jedis", "lettuce", "jedis")
                .map(driver -> launch(classPath, driver, settings))
                .toList();
    }

    /** The old primary comes back only once it has a successor. One that was frozen still believes that it is the primary. */
    private static void depose(MongoReplicaSet mongo, Consumer<MongoProcess> stop, Consumer<MongoProcess> resume) {
        MongoProcess old = mongo.primary();
        stop.accept(old);
        mongo.awaitSuccessorOf(old);
        resume.accept(old);
        mongo.awaitHealthy();
    }

    private void restartDatabase() {
        database.kill();
        database.start();
    }

    /** The backend is the campaign's application with its guard switched off, so it does its work on every request. */
    private List<AppProcess> launchGateways(List<String> properties) {
        backend = launch(System.getProperty("java.class.path"), "jedis", with(properties, "onceguard.enabled=false"));
        String[] settings = with(
                        properties,
                        "onceguard.routes[0].type=work",
                        "onceguard.routes[0].paths=/work",
                        "onceguard.routes[0].release-for=500",
                        "onceguard.caller.headers=User",
                        "onceguard.upstream-timeout=2s")
                .toArray(String[]::new);
        List<AppProcess> gateways = Stream.generate(() -> own(GatewayJar.before(backend, FLAGS, settings)))
                .limit(3)
                .toList();
        backend.ready();
        return gateways;
    }

    private static List<String> with(List<String> properties, String... more) {
        return Stream.concat(properties.stream(), Stream.of(more)).toList();
    }

    /** The instances of this version. The last release refuses the records that they write, and cannot list them. */
    List<AppProcess> current() {
        return isMixed() ? instances.subList(0, 2) : instances;
    }

    boolean isMixed() {
        return kind.equals("redis") || kind.equals("transactional") || kind.startsWith("checkout");
    }

    private AppProcess launch(String classPath, String driver, List<String> properties) {
        return own(AppProcess.on(
                classPath,
                FLAGS,
                switch (kind) {
                    case "checkout", "checkout-redis" -> CheckoutApp.class;
                    case "finishing", "finishing-redis" -> FinishingApp.class;
                    case "webflux" -> TransferApp.class;
                    default -> CampaignApp.class;
                },
                with(properties, "spring.data.redis.client-type=" + driver).toArray(String[]::new)));
    }

    private <T extends AutoCloseable> T own(T part) {
        parts.push(part);
        return part;
    }

    /** Starts a fault, unless its victim has not yet recovered from another. */
    void strike(Random random) {
        boolean toBackend = backend != null && random.nextBoolean();
        AppProcess instance = toBackend ? backend : instances.get(random.nextInt(3));
        Object process = toBackend ? backend : instances;
        String whom = toBackend ? " of the backend" : "";
        long millis = 300L + random.nextInt(2700);
        boolean toStore = storeProxy != null && random.nextBoolean();
        boolean toR2dbc = !toStore && r2dbcProxy != null && random.nextBoolean();
        FaultProxy proxy = toStore ? storeProxy : toR2dbc ? r2dbcProxy : clientProxies.get(random.nextInt(3));
        String link = toStore ? "store link " : toR2dbc ? "R2DBC link " : "client link ";
        // A starting instance needs its SQL store, so that restarts and the store's faults take turns.
        Object store = database == null || r2dbcProxy != null || kind.endsWith("redis") ? storeFaults : instances;
        Object wire = toStore ? store : proxy;
        AppProcess current = instances.get(random.nextInt(2));
        String storeFault = List.copyOf(storeFaults.keySet()).get(random.nextInt(storeFaults.size()));
        switch (random.nextInt(
                provider != null || market != null || backend != null || r2dbcProxy != null
                        ? 10
                        : isMixed() ? 14 : 13)) {
            // An Error can cost a checkout its stored receipt, and a burst can make Sentinel fail over unasked.
            // The gateway runs from its jar, which is not instrumented. Reactor does not signal an OutOfMemoryError.
            case 10, 11, 12 ->
                begin(
                        "Errors in the guard",
                        current,
                        () -> during(
                                millis, () -> tell(current, "/errors/true"), () -> tell(current, "/errors/false")));
            case 13 -> begin("burst of large answers", history, () -> burst(current));
            case 0 -> begin(KILL + whom, process, () -> restart(instance, "KILL"));
            case 1 -> begin("SIGTERM" + whom, process, () -> restart(instance, "TERM"));
            case 2, 3 ->
                begin(
                        "SIGSTOP" + whom,
                        process,
                        () -> during(
                                millis, () -> requireAlive(instance).signal("STOP"), () -> instance.signal("CONT")));
            case 4, 5 -> begin(storeFault, store, storeFaults.get(storeFault));
            case 6 ->
                begin(
                        link + "delayed",
                        wire,
                        () -> during(millis, () -> proxy.delayMillis = millis / 2, () -> proxy.delayMillis = 0));
            case 7 -> begin(link + "cut", wire, proxy::cut);
            default ->
                begin(
                        link + "dropping replies",
                        wire,
                        () -> during(millis, () -> proxy.dropReplies = true, proxy::cut));
        }
    }

    /** Kills an instance of this version, as soon as an earlier fault lets it. */
    void kill(Random random) {
        busy.getOrDefault(instances, CompletableFuture.completedFuture(0)).join();
        AppProcess instance = current().get(random.nextInt(current().size()));
        begin(KILL, instances, () -> restart(instance, "KILL"));
    }

    /** Ten times a second, the next COMMIT reaches the work's database, and its connection is cut before the reply. */
    void loseCommitRepliesUntil(BooleanSupplier over) {
        while (!over.getAsBoolean()) {
            r2dbcProxy.cutAfter.set("COMMIT");
            LockSupport.parkNanos(MILLISECONDS.toNanos(100));
            if (r2dbcProxy.cutAfter.getAndSet(null) == null) {
                history.faults.merge("lost COMMIT reply", 1, Integer::sum);
            }
        }
    }

    private void begin(String name, Object victim, Runnable fault) {
        CompletableFuture<?> earlier = busy.getOrDefault(victim, CompletableFuture.completedFuture(0));
        if (earlier.isDone()) {
            earlier.join();
            history.faults.merge(name, 1, Integer::sum);
            busy.put(victim, Together.inBackground(fault));
        }
    }

    /** It insists, since the request itself may meet an Error, or an instance that is restarting. */
    private static void tell(AppProcess instance, String path) {
        await().atMost(Duration.ofMinutes(3))
                .pollDelay(Duration.ZERO)
                .ignoreExceptions()
                .until(instance.post(path)::outcome, "200"::equals);
    }

    /** Twice what the instance's budget holds, and then the repeats. */
    private void burst(AppProcess instance) {
        Together.run(64, i -> {
            Call call = instance.post("/large").newKey();
            try {
                for (Reply reply : List.of(call.send(), call.send())) {
                    if (reply.status() == 200 && reply.response().body().length != CampaignApp.LARGE_ANSWER) {
                        history.violations.add("A large answer was cut short");
                    }
                }
            } catch (Exception unanswered) {
                // Another fault hit the instance meanwhile.
            }
            return i;
        });
    }

    void checkInstances() {
        instances.forEach(Stage::requireAlive);
    }

    /** Only the campaign ends an instance. One that has ended by itself, for want of memory perhaps, fails the campaign. */
    private static AppProcess requireAlive(AppProcess instance) {
        assertThat(instance.isAlive())
                .as(() -> "An instance ended by itself: " + instance.output())
                .isTrue();
        return instance;
    }

    private static void restart(AppProcess instance, String signal) {
        requireAlive(instance);
        instance.signal(signal);
        instance.awaitExit();
        instance.start();
        instance.ready();
    }

    private static void during(long millis, Runnable begin, Runnable end) {
        begin.run();
        LockSupport.parkNanos(MILLISECONDS.toNanos(millis));
        end.run();
    }

    void recover() {
        busy.values().forEach(CompletableFuture::join);
    }

    @Override
    @SneakyThrows
    public void close() {
        for (AutoCloseable part : parts) {
            part.close();
        }
    }
}
