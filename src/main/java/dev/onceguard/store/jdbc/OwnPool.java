package dev.onceguard.store.jdbc;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import javax.sql.DataSource;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * A second pool, for the store alone. Under open-in-view each request keeps its connection while it waits for the store, so in
 * their pool the store would wait behind the very requests that wait for it.
 */
@CommonsLog
public final class OwnPool {
    private OwnPool() {}

    /** Returns the application's own if no second one can be made like it. Any other is the store's to close. */
    public static DataSource beside(DataSource applications) {
        try {
            if (ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", OwnPool.class.getClassLoader())) {
                DataSource own = Hikari.copyOf(applications);
                if (own != null) {
                    return own;
                }
            }
        } catch (SQLException | RuntimeException e) {
            log.debug("The pool could not be copied: " + e.getClass().getName());
        }
        log.warn(
                "JPA's open-in-view is on, and the store has to share a pool that is not Hikari's, or that something else wraps."
                        + " Once requests hold all of it, they get in_progress. Set spring.jpa.open-in-view=false.");
        return applications;
    }

    /** Apart, so that an application with another pool never loads its classes. */
    private static final class Hikari {
        static @Nullable DataSource copyOf(DataSource applications) throws SQLException {
            if (!applications.isWrapperFor(HikariDataSource.class)) {
                return null;
            }
            HikariConfig settings = new HikariConfig();
            applications.unwrap(HikariDataSource.class).copyStateTo(settings);
            settings.setPoolName("onceguard");
            settings.setMaximumPoolSize(Math.max(2, settings.getMaximumPoolSize() / 2));
            settings.setMinimumIdle(1);
            settings.setRegisterMbeans(false);
            HikariDataSource own = new HikariDataSource(settings);
            boolean same = false;
            try {
                // What wraps the pool may choose another schema for each connection.
                same = place(own).equals(place(applications));
                return same ? own : null;
            } finally {
                if (!same) {
                    own.close();
                }
            }
        }

        private static List<@Nullable String> place(DataSource source) throws SQLException {
            try (Connection connection = source.getConnection()) {
                return Arrays.asList(
                        connection.getMetaData().getURL(),
                        connection.getMetaData().getUserName(),
                        connection.getCatalog(),
                        connection.getSchema());
            }
        }
    }
}
