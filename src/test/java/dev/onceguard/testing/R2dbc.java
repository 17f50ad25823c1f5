package dev.onceguard.testing;

import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;

/** Import it to give an application a pool of reactive connections to PostgreSQL, and their transaction manager. */
public class R2dbc {
    /** The port is the database's own, or that of a proxy before it. */
    public static String property(int port) {
        return "test.r2dbc.url=r2dbc:pool:postgresql://test@127.0.0.1:" + port + "/postgres?initialSize=1&maxSize=20";
    }

    @Bean
    ConnectionFactory connections(@Value("${test.r2dbc.url}") String url) {
        return ConnectionFactories.get(url);
    }

    @Bean
    R2dbcTransactionManager reactiveTransactions(ConnectionFactory connections) {
        return new R2dbcTransactionManager(connections);
    }

    @Bean
    DatabaseClient reactiveSql(ConnectionFactory connections) {
        return DatabaseClient.create(connections);
    }
}
