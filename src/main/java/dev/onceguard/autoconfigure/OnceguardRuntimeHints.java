package dev.onceguard.autoconfigure;

import dev.onceguard.Idempotent;
import dev.onceguard.method.MethodRegistry;
import dev.onceguard.method.Tenants;
import dev.onceguard.store.PrivateField;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.beans.factory.aot.BeanRegistrationAotContribution;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.core.GenericTypeResolver;
import org.springframework.util.ClassUtils;

/** What a native image must keep for the library, which reaches it only by name. */
final class OnceguardRuntimeHints implements RuntimeHintsRegistrar, BeanRegistrationAotProcessor {
    private static final String RESPONSE = "jakarta.servlet.http.HttpServletResponse";

    /** Classes whose presence decides something after start-up has begun. */
    private static final List<String> LOOKED_FOR = List.of(
            "com.fasterxml.jackson.databind.ObjectMapper",
            "com.zaxxer.hikari.HikariDataSource",
            "io.micrometer.context.ContextRegistry",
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
        hints.reflection()
                .registerTypeIfPresent(
                        loader, "org.springframework.http.HttpHeaders", MemberCategory.INVOKE_PUBLIC_METHODS);
        for (String chooser : List.of(Tenants.ROUTER, Tenants.RESOLVER)) {
            hints.reflection().registerTypeIfPresent(loader, chooser, MemberCategory.INVOKE_DECLARED_METHODS);
        }
        for (String netty :
                List.of("org.springframework.boot.reactor.netty", "org.springframework.boot.web.embedded.netty")) {
            if (ClassUtils.isPresent(netty + ".NettyServerCustomizer", loader)) {
                hints.proxies().registerJdkProxy(TypeReference.of(netty + ".NettyServerCustomizer"));
                for (String name : List.of(netty + ".NettyReactiveWebServerFactory", "java.util.function.Function")) {
                    hints.reflection().registerType(TypeReference.of(name), MemberCategory.INVOKE_PUBLIC_METHODS);
                }
            }
        }
        if (ClassUtils.isPresent(RESPONSE, loader)) {
            // A forward gets a proxy of the response, which passes each call on by reflection.
            hints.proxies().registerJdkProxy(TypeReference.of(RESPONSE));
            // So is the request that a try in the background has.
            hints.proxies().registerJdkProxy(TypeReference.of("jakarta.servlet.http.HttpServletRequest"));
            for (String name : List.of(RESPONSE, "jakarta.servlet.ServletResponse")) {
                hints.reflection().registerType(TypeReference.of(name), MemberCategory.INVOKE_PUBLIC_METHODS);
            }
        }
    }

    /** Keeps the types of guarded methods open to reflection: results are stored as JSON, and keys are read from arguments. */
    @Override
    public @Nullable BeanRegistrationAotContribution processAheadOfTime(RegisteredBean bean) {
        Class<?> beanClass = ClassUtils.getUserClass(bean.getBeanClass());
        List<Method> methods = MethodRegistry.annotatedIn(beanClass);
        if (methods.isEmpty()) {
            return null;
        }
        return (generation, code) -> {
            ReflectionHints hints = generation.getRuntimeHints().reflection();
            BindingReflectionHintsRegistrar bindings = new BindingReflectionHintsRegistrar();
            for (Method method : methods) {
                Stream.concat(Stream.of(method.getGenericReturnType()), Stream.of(method.getGenericParameterTypes()))
                        .map(type -> GenericTypeResolver.resolveType(type, beanClass))
                        .forEach(type -> bindings.registerReflectionHints(hints, type));
            }
        };
    }
}
