package dev.onceguard.mongodb;

import dev.onceguard.spi.RecordStore;
import java.time.Duration;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.mongodb.MongoDatabaseFactory;

/** Under {@code onceguard.store=mongodb}, keeps the records in the database that Boot's MongoDB properties name. */
@AutoConfiguration
@ConditionalOnProperty(name = "onceguard.enabled", matchIfMissing = true)
public class MongoStoreAutoConfiguration {
    @Bean
    @ConditionalOnProperty(name = "onceguard.store", havingValue = "mongodb")
    @ConditionalOnMissingBean(RecordStore.class)
    MongoStore onceguardMongoStore(MongoDatabaseFactory databases, Environment environment) {
        Duration timeout = Binder.get(environment)
                .bind("onceguard.store-timeout", Duration.class)
                .orElseGet(() -> Duration.ofSeconds(2));
        return new MongoStore(databases.getMongoDatabase(), timeout);
    }
}
