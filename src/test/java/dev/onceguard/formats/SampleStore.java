package dev.onceguard.formats;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.onceguard.testing.Database;
import dev.onceguard.testing.RedisProcess;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import redis.clients.jedis.Jedis;

/** A real store whose rows can be copied out, and into another as if they had been written later. Bytes are in Base64. */
interface SampleStore extends AutoCloseable {
    /** In {@code rows}, an application's own store. */
    List<String> KINDS = List.of("redis", "sql", "rows");

    /** An empty store. The database is the one to use if it needs any. */
    static SampleStore of(String kind, String database) {
        return switch (kind) {
            case "sql" -> new Sql(database);
            case "rows" -> new Rows(database);
            default -> new Redis(new RedisProcess());
        };
    }

    /** Those of an application that keeps its records here. */
    Stream<String> properties();

    List<Map<String, Object>> dump();

    /** The rows' times on the store's clock move ahead by so many milliseconds, or the clock moves back. */
    void load(List<Map<String, Object>> rows, long shift);

    @Override
    void close();

    record Redis(RedisProcess process) implements SampleStore {
        @Override
        public Stream<String> properties() {
            return Stream.of(process.property());
        }

        @Override
        public List<Map<String, Object>> dump() {
            List<Map<String, Object>> rows = new ArrayList<>();
            try (Jedis redis = process.client()) {
                for (String key : new TreeSet<>(redis.keys("*"))) {
                    if (redis.type(key).equals("zset")) {
                        redis.zrangeWithScores(key, 0, -1)
                                .forEach(hint -> rows.add(
                                        Map.of("key", key, "member", hint.getElement(), "score", hint.getScore())));
                    } else {
                        long expiry = System.currentTimeMillis() + redis.pttl(key);
                        rows.add(Map.of("key", key, "expiry", expiry, "value", redis.get(key.getBytes(ISO_8859_1))));
                    }
                }
            }
            return rows;
        }

        @Override
        public void load(List<Map<String, Object>> rows, long shift) {
            try (Jedis redis = process.client()) {
                for (Map<String, Object> row : rows) {
                    String key = (String) row.get("key");
                    if (row.get("score") instanceof Number score) {
                        redis.zadd(key, score.doubleValue() + shift, (String) row.get("member"));
                    } else {
                        byte[] value = Base64.getDecoder().decode((String) row.get("value"));
                        redis.set(key.getBytes(ISO_8859_1), shifted(value, shift));
                        redis.pexpireAt(key, (Long) row.get("expiry") + shift);
                    }
                }
            }
        }

        /** The places of the times are in docs/formats.md, and for older formats in the README of record.legacy. */
        private static byte[] shifted(byte[] value, long shift) {
            List<Integer> places =
                    switch (value.length < 2 ? 0 : value[0]) {
                        case 1 -> value[1] == 'D' ? List.of() : List.of(56, 85);
                        case 2 -> List.of(26);
                        case 3 -> value[1] == 'F' ? List.of() : List.of(26);
                        default -> List.of();
                    };
            ByteBuffer bytes = ByteBuffer.wrap(value);
            places.forEach(place -> bytes.putLong(place, bytes.getLong(place) + shift));
            return value;
        }

        @Override
        public void close() {
            process.close();
        }
    }

    /** The table is that of the first release. */
    final class Sql implements SampleStore {
        private static final Pattern DUE = Pattern.compile("(?<=^[g-z])\\d{13}");

        final Database database;

        Sql(String kind) {
            database = new Database(kind);
            if (kind.equals("h2")) {
                new ResourceDatabasePopulator(new ClassPathResource("format-1/table.sql"))
                        .execute(new DriverManagerDataSource(database.url()));
            }
        }

        @Override
        public Stream<String> properties() {
            return Stream.of(database.with());
        }

        @Override
        public List<Map<String, Object>> dump() {
            return select(database.sql(), "onceguard_record");
        }

        @Override
        public void load(List<Map<String, Object>> rows, long shift) {
            for (Map<String, Object> frozen : rows) {
                Map<String, Object> row = new LinkedHashMap<>(frozen);
                // Smaller numbers are no times, and are read as integers.
                Stream.of("lease_end", "expires_at", "started_at")
                        .forEach(
                                time -> row.compute(time, (name, at) -> at instanceof Long epoch ? epoch + shift : at));
                row.computeIfPresent("live_owner", (name, owner) -> DUE.matcher((String) owner)
                        .replaceFirst(due -> Long.toString(Long.parseLong(due.group()) + shift)));
                insert(database.sql(), "onceguard_record", row, "answer");
            }
        }

        @Override
        public void close() {
            database.close();
        }
    }

    final class Rows implements SampleStore {
        private final Database database;
        private long lag;

        Rows(String kind) {
            database = new Database(kind);
            database.sql().sql(TableRows.TABLE).update();
        }

        @Override
        public Stream<String> properties() {
            return Stream.of("spring.datasource.url=" + database.url(), "sample.clock-lag=" + lag);
        }

        @Override
        public List<Map<String, Object>> dump() {
            return select(database.sql(), "sample_row");
        }

        @Override
        public void load(List<Map<String, Object>> rows, long shift) {
            lag = shift;
            rows.forEach(row -> insert(database.sql(), "sample_row", new LinkedHashMap<>(row), "data"));
        }

        @Override
        public void close() {
            database.close();
        }
    }

    private static List<Map<String, Object>> select(JdbcClient sql, String table) {
        List<Map<String, Object>> rows =
                sql.sql("SELECT * FROM " + table + " ORDER BY id").query().listOfRows();
        rows.forEach(row -> row.values().removeIf(Objects::isNull));
        return rows;
    }

    private static void insert(JdbcClient sql, String table, Map<String, Object> row, String binary) {
        row.computeIfPresent(binary, (name, text) -> Base64.getDecoder().decode((String) text));
        sql.sql("INSERT INTO " + table + " (" + String.join(", ", row.keySet()) + ") VALUES ("
                        + String.join(", ", Collections.nCopies(row.size(), "?")) + ")")
                .params(List.copyOf(row.values()))
                .update();
    }
}
