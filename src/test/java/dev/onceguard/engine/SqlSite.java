package dev.onceguard.engine;

import dev.onceguard.testing.Database;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;

/** A real database. Each statement is a round trip. */
record SqlSite(Database database) implements Site {
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Setting(Method method, Object[] arguments) {}

    @Override
    public List<String> properties() {
        return List.of(database.with());
    }

    /** An insert that loses does not say to what, so a read follows it. */
    @Override
    public List<Integer> roundTrips() {
        return List.of(2, 2);
    }

    @Override
    public Object tap(Object bean, Link link) {
        if (!(bean instanceof DataSource pool)) {
            return bean;
        }
        return Link.proxy(pool, (proxy, method, arguments) -> {
            Object made = Link.invoke(pool, method, arguments);
            return made instanceof Connection connection ? tap(connection, pool, link) : made;
        });
    }

    private static Object tap(Connection connection, DataSource pool, Link link) {
        return Link.proxy(connection, (proxy, method, arguments) -> {
            Object made = Link.invoke(connection, method, arguments);
            return made instanceof Statement statement
                    ? tap(statement, made instanceof PreparedStatement ? (String) arguments[0] : "SELECT", pool, link)
                    : made;
        });
    }

    private static Object tap(Statement statement, String sql, DataSource pool, Link link) {
        List<Setting> settings = new ArrayList<>();
        return Link.proxy(statement, (proxy, method, arguments) -> {
            if (method.getName().startsWith("set")) {
                settings.add(new Setting(method, arguments));
            }
            if (method.getName().startsWith("execute") && sql.contains("unnest(")) {
                // A fault would strike all the cases that share a batch. A refused one has each write go on by itself.
                throw new SQLException("No batch is taken", "55P03");
            }
            Link.Sending now = () -> Link.invoke(statement, method, arguments);
            Link.Sending later = () -> {
                try (Connection another = pool.getConnection();
                        PreparedStatement again = another.prepareStatement(sql)) {
                    for (Setting setting : settings) {
                        Link.invoke(again, setting.method(), setting.arguments());
                    }
                    return again.execute();
                } catch (SQLException e) {
                    // A key that is taken is the database's way to say no.
                    if (String.valueOf(e.getSQLState()).startsWith("23")) {
                        return false;
                    }
                    throw e;
                }
            };
            Object reply = !method.getName().startsWith("execute")
                    ? now.send()
                    : link.carry(
                            new Link.Trip(
                                    Link.text(settings.stream()
                                            .map(Setting::arguments)
                                            .toList()),
                                    !sql.startsWith("SELECT") || sql.contains("INSERT"),
                                    now,
                                    later),
                            () -> new SQLNonTransientConnectionException("The link is cut", "08006"));
            return reply instanceof ResultSet rows ? tap(rows, link) : reply;
        });
    }

    private static Object tap(ResultSet rows, Link link) {
        return Link.proxy(rows, (proxy, method, arguments) -> {
            Object value = Link.invoke(rows, method, arguments);
            return method.getName().startsWith("get") && arguments != null ? link.count(value) : value;
        });
    }

    @Override
    public List<String> contents(String prefix) {
        return database.sql()
                .sql("SELECT answer FROM onceguard_record WHERE id LIKE ? AND expires_at > ?")
                .params(prefix + "%", System.currentTimeMillis())
                .query((row, number) -> Link.text(row.getBytes(1)))
                .list();
    }

    @Override
    public void close() {
        database.close();
    }
}
