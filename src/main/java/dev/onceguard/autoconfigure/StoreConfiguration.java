package dev.onceguard.autoconfigure;

import dev.onceguard.store.Store;
import dev.onceguard.store.redis.RedisStore;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Builds the store. */
@Configuration(proxyBeanMethods = false)
class StoreConfiguration {
    @Bean
    Store onceguardStore(RedisConnectionFactory factory, OnceguardProperties properties) {
        return new RedisStore(factory, properties.keyPrefix(), properties.storeTimeout());
    }
}
