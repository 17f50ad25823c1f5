package dev.onceguard.autoconfigure;

import dev.onceguard.Idempotent;
import dev.onceguard.store.PrivateField;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.util.ClassUtils;

/** What a native image must keep for the library, which reaches it only by name. */
final class OnceguardRuntimeHints implements RuntimeHintsRegistrar {
    private static final String RESPONSE = "jakarta.servlet.http.HttpServletResponse";

    /** Classes whose presence decides something after start-up has begun. */
    private static final List<String> LOOKED_FOR = List.of(
            "com.fasterxml.jackson.databind.ObjectMapper",
            "jakarta.servlet.Servlet",
            "java.beans.Transient",
            "javax.sql.DataSource",
            "org.springframework.boot.jdbc.EmbeddedDatabaseConnection",
            "org.springframework.cloud.gateway.filter.GatewayFilter",
            "org.springframework.data.redis.connection.RedisConnectionFactory",
            "org.springframework.data.redis.connection.jedis.JedisClientBuilderCustomizer",
            "org.springframework.jdbc.datasource.DataSourceUtils",
            "org.springframework.messaging.handler.annotation.Header",
            "org.springframework.security.core.Authentication",
            "org.springframework.security.oauth2.core.ClaimAccessor",
            "org.springframework.security.core.context.SecurityContextHolder",
            "org.springframework.transaction.PlatformTransactionManager",
            "org.springframework.web.context.request.ServletRequestAttributes",
            "tools.jackson.databind.ObjectMapper");

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        hints.resources()
                .registerPattern("dev/onceguard/store/redis/*.lua")
                .registerPattern("dev/onceguard/store/jdbc/*.sql")
                .registerPattern("dev/onceguard/http/*.properties")
                .registerPattern("dev/onceguard/observe/page/*")
                .registerResourceBundle("dev.onceguard.http.refusals");
        for (PrivateField field : PrivateField.values()) {
            field.register(hints.reflection(), loader);
        }

        // A rule is an annotation that is made at run time.
        hints.proxies().registerJdkProxy(Idempotent.class);
        LOOKED_FOR.forEach(name -> hints.reflection().registerTypeIfPresent(loader, name));
        if (ClassUtils.isPresent(RESPONSE, loader)) {
            // A forward gets a proxy of the response, which passes each call on by reflection.
            hints.proxies().registerJdkProxy(TypeReference.of(RESPONSE));
            for (String name : List.of(RESPONSE, "jakarta.servlet.ServletResponse")) {
                hints.reflection().registerType(TypeReference.of(name), MemberCategory.INVOKE_PUBLIC_METHODS);
            }
        }
    }
}
