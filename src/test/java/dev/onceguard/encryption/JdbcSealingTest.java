package dev.onceguard.encryption;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.onceguard.testing.Database;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;

@Tag("full")
class JdbcSealingTest extends SealingContract {
    @AutoClose
    private final Database database = new Database("h2");

    @Override
    String[] store() {
        return database.with();
    }

    @Override
    Stream<String> transactional() {
        return Stream.of("/transactional");
    }

    @Override
    String contents() {
        StringBuilder all = new StringBuilder();
        database.sql().sql("SELECT * FROM onceguard_record").query().listOfRows().stream()
                .flatMap(row -> row.values().stream())
                .forEach(value -> all.append(value instanceof byte[] bytes ? new String(bytes, ISO_8859_1) : value)
                        .append('\n'));
        return all.toString();
    }
}
