package dev.onceguard.store.jdbc;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Optional;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** Tells a router between tenants from one that only sends reads to a replica, under which every write has one home. */
public final class Routing {
    private Routing() {}

    /** The router that it is or wraps. */
    public static Optional<AbstractRoutingDataSource> routerIn(DataSource dataSource) {
        try {
            return dataSource.isWrapperFor(AbstractRoutingDataSource.class)
                    ? Optional.of(dataSource.unwrap(AbstractRoutingDataSource.class))
                    : Optional.empty();
        } catch (SQLException | RuntimeException cannotTell) {
            return Optional.empty();
        }
    }

    public static boolean writesToSeveralDatabases(DataSource dataSource) {
        return routerIn(dataSource).stream()
                        .flatMap(router -> Stream.concat(
                                router.getResolvedDataSources().values().stream(),
                                Stream.ofNullable(router.getResolvedDefaultDataSource())))
                        .flatMap(target -> writableAddress(target).stream())
                        .distinct()
                        .count()
                > 1;
    }

    /** A target that cannot be asked does not count. If it is a tenant's, its runs get an error at their commit. */
    private static Optional<String> writableAddress(DataSource target) {
        try (Connection connection = target.getConnection()) {
            DatabaseMetaData database = connection.getMetaData();
            boolean readOnly = connection.isReadOnly()
                    || Boolean.TRUE.equals(Connections.on(connection)
                            .queryForObject(Dialect.of(database.getDatabaseProductName()).isReplica, Boolean.class));
            return readOnly ? Optional.empty() : Optional.of(database.getURL());
        } catch (SQLException | RuntimeException e) {
            return Optional.empty();
        }
    }
}
