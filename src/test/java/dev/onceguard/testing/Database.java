package dev.onceguard.testing;

import static org.awaitility.Awaitility.await;

import dev.onceguard.service.dev.LocalRedis;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.util.FileSystemUtils;

/** A real database: H2 in this JVM, or PostgreSQL, MariaDB or MySQL as a process of the test's own. */
public final class Database implements AutoCloseable {
    public final int port = Ports.free();
    private final String kind;
    private final String settings;
    private final String name = UUID.randomUUID().toString();
    private final Path directory;
    private final List<String> command = new ArrayList<>();
    private volatile Process process;

    public Database(String kind) {
        this(kind, "");
    }

    /** The settings are the end of its URL, and the flags are for PostgreSQL's initdb. */
    @SneakyThrows
    public Database(String kind, String settings, String... initFlags) {
        this.kind = kind;
        this.settings = settings;
        directory = Files.createTempDirectory("onceguard-" + kind);
        if (kind.equals("postgresql")) {
            // PostgreSQL refuses to run as root.
            List<String> user = Programs.isRoot()
                    ? List.of("setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups")
                    : List.of();
            if (Programs.isRoot()) {
                Programs.run(directory, List.of("chown", "postgres", "."));
            }
            Path bin = postgres();
            Programs.run(
                    directory,
                    join(
                            join(
                                    user,
                                    bin + "/initdb",
                                    "-D",
                                    "data",
                                    "-U",
                                    "test",
                                    "-A",
                                    "trust",
                                    "-E",
                                    "UTF8",
                                    "--no-sync"),
                            initFlags));
            command.addAll(join(user, bin + "/postgres", "-D", "data", "-p", "" + port, "-h", "127.0.0.1", "-k", ""));
        } else if (kind.equals("mariadb")) {
            List<String> flags = List.of(
                    "--no-defaults",
                    "--datadir=" + directory.resolve("data"),
                    "--user=" + System.getProperty("user.name"),
                    "--innodb-log-file-size=16M");
            Programs.run(
                    directory,
                    join(List.of(Programs.onPath("mariadb-install-db").toString()), flags.toArray(String[]::new)));
            command.add(LocalRedis.onPath("mariadbd")
                    .orElse(Path.of("/usr/sbin/mariadbd"))
                    .toString());
            command.addAll(join(
                    flags,
                    "--port=" + port,
                    "--bind-address=127.0.0.1",
                    "--socket=" + directory.resolve("socket"),
                    // The default from MariaDB 11.6.2. MySQL behaves as MariaDB does without it.
                    "--innodb-snapshot-isolation=ON",
                    "--skip-grant-tables"));
        } else if (kind.equals("mysql")) {
            List<String> server = List.of(
                    Programs.server("mysql", "mysqld").toString(),
                    "--no-defaults",
                    "--datadir=" + directory.resolve("data"),
                    "--user=" + System.getProperty("user.name"),
                    "--innodb-redo-log-capacity=16M",
                    "--performance-schema=OFF",
                    "--skip-log-bin");
            Programs.run(directory, join(server, "--initialize-insecure"));
            command.addAll(join(
                    server,
                    "--port=" + port,
                    "--bind-address=127.0.0.1",
                    "--socket=" + directory.resolve("socket"),
                    "--mysqlx=OFF"));
        }
        start();
    }

    private static Path postgres() throws IOException {
        try (Stream<Path> versions = Files.list(Path.of("/usr/lib/postgresql"))) {
            return versions.map(version -> version.resolve("bin"))
                    .filter(bin -> Files.exists(bin.resolve("initdb")))
                    .max(Comparator.naturalOrder())
                    .orElseThrow();
        }
    }

    private static List<String> join(List<String> first, String... rest) {
        return Stream.concat(first.stream(), Stream.of(rest)).toList();
    }

    /** Launches again if the server exits, as PostgreSQL does while a killed one's processes hold its shared memory. */
    public void start() {
        await().atMost(Patience.START).ignoreExceptions().until(() -> {
            if (!command.isEmpty() && (process == null || !process.isAlive())) {
                process = new ProcessBuilder(command)
                        .directory(directory.toFile())
                        .redirectErrorStream(true)
                        .redirectOutput(
                                Redirect.appendTo(directory.resolve("log").toFile()))
                        .start();
            }
            return count("SELECT 1") == 1;
        });
    }

    /** Shuts the server down cleanly, and starts it with one more flag. */
    public void restartWith(String flag) {
        process.destroy();
        process.onExit().join();
        command.add(flag);
        start();
    }

    /** The address through another port, such as a proxy's. */
    public String url(int through) {
        return address(through) + settings;
    }

    private String address(int through) {
        return switch (kind) {
            // Unprepared statements let a proxy see each COMMIT as text.
            case "postgresql" ->
                "jdbc:postgresql://127.0.0.1:" + through + "/postgres?user=test"
                        + (through == port ? "" : "&prepareThreshold=0");
            case "mariadb" -> "jdbc:mariadb://127.0.0.1:" + through + "/test?user=root";
            // Without TLS, for the same reason.
            case "mysql" ->
                "jdbc:mysql://127.0.0.1:" + through + "/test?user=root&createDatabaseIfNotExist=true&sslMode=DISABLED";
            default -> "jdbc:h2:mem:" + name + ";DB_CLOSE_DELAY=-1;USER=sa";
        };
    }

    public String url() {
        return url(port);
    }

    /** The properties of an application that keeps its records here. */
    public String[] with(String... more) {
        return join(
                        List.of(
                                "spring.datasource.url=" + url(),
                                "onceguard.store=jdbc",
                                "onceguard.jdbc.initialize-schema=always"),
                        more)
                .toArray(String[]::new);
    }

    public JdbcClient sql() {
        return JdbcClient.create(new DriverManagerDataSource(url()));
    }

    public long count(String query, Object... values) {
        return sql().sql(query).params(values).query(Long.class).single();
    }

    /** Whether a statement is waiting for a row that another transaction has locked. */
    public boolean hasLockWait() {
        return switch (kind) {
            case "postgresql" -> count("SELECT COUNT(*) FROM pg_locks WHERE NOT granted") > 0;
            case "mariadb", "mysql" ->
                sql().sql("SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'")
                        .query((row, number) -> row.getLong(2) > 0)
                        .single();
            default -> count("SELECT COUNT(blocker_id) FROM information_schema.sessions") > 0;
        };
    }

    /** Sends STOP or CONT to the server and each of its processes. */
    public void signal(String signal) {
        Signals.send(process, signal);
        process.descendants().forEach(child -> Signals.sendIfAlive(child, signal));
    }

    public void kill() {
        List<ProcessHandle> children = process.descendants().toList();
        process.destroyForcibly().onExit().join();
        children.forEach(ProcessHandle::destroyForcibly);
    }

    /** Lets the server give its shared memory back. */
    @Override
    @SneakyThrows
    public void close() {
        if (process == null) {
            sql().sql("SHUTDOWN").update();
        } else if (process.isAlive()) {
            signal("CONT");
            Signals.send(process, kind.equals("postgresql") ? "QUIT" : "KILL");
            process.waitFor();
        }
        FileSystemUtils.deleteRecursively(directory);
    }
}
