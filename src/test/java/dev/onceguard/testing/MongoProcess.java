package dev.onceguard.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.mongodb.MongoException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import org.bson.Document;
import org.springframework.util.FileSystemUtils;

/** A MongoDB server of a test's own, which it may freeze, kill and restart. */
public final class MongoProcess implements AutoCloseable {
    public final int port = Ports.free();

    /** It talks to this server alone, also in a replica set. */
    public final MongoClient client = MongoClients.create("mongodb://" + address()
            + "/?directConnection=true&serverSelectionTimeoutMS=1000&heartbeatFrequencyMS=500");

    private final Path directory;
    private final List<String> command = new ArrayList<>();
    private volatile Process process;

    /** Launches the server, and does not wait for it. */
    public MongoProcess(String... flags) {
        this("mongod", directory -> Stream.concat(
                        Stream.of(
                                "--dbpath=" + directory,
                                "--wiredTigerCacheSizeGB=0.25",
                                "--setParameter=ttlMonitorSleepSecs=1"),
                        Stream.of(flags))
                .toList());
    }

    /** Launches a mongos before the cluster that has these config servers. */
    public static MongoProcess router(String configServers) {
        return new MongoProcess("mongos", directory -> List.of("--configdb=" + configServers));
    }

    @SneakyThrows
    private MongoProcess(String program, Function<Path, List<String>> flags) {
        directory = Files.createTempDirectory("onceguard-mongodb");
        command.addAll(List.of(
                Programs.server("mongodb", program).toString(),
                "--bind_ip=127.0.0.1",
                "--port=" + port,
                "--nounixsocket",
                "--setParameter=diagnosticDataCollectionEnabled=false",
                "--setParameter=enableTestCommands=true"));
        command.addAll(flags.apply(directory));
        start();
    }

    @SneakyThrows
    public void start() {
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("log").toFile())
                .start();
    }

    /** Waits until it answers. Several can start side by side before a test waits for any. */
    public MongoProcess ready() {
        await().atMost(Patience.START)
                .ignoreExceptionsInstanceOf(MongoException.class)
                .until(() -> {
                    assertThat(process.isAlive()).as(this::log).isTrue();
                    return admin("{ping: 1}").containsKey("ok");
                });
        return this;
    }

    @SneakyThrows
    private String log() {
        return Files.readString(directory.resolve("log"));
    }

    public String address() {
        return "127.0.0.1:" + port;
    }

    public Document admin(String command) {
        return client.getDatabase("admin").runCommand(Document.parse(command));
    }

    /** Whether it runs, and says that it has this role: {@code isWritablePrimary} or {@code secondary}. */
    boolean is(String role) {
        try {
            return process.isAlive() && admin("{hello: 1}").getBoolean(role, false);
        } catch (MongoException starting) {
            return false;
        }
    }

    public void signal(String name) {
        Signals.send(process, name);
    }

    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    @SneakyThrows
    public void close() {
        client.close();
        kill();
        FileSystemUtils.deleteRecursively(directory);
    }
}
