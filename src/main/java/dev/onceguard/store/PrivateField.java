package dev.onceguard.store;

import java.lang.reflect.Field;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Every private field of Spring's, Netty's or Kotlin's that the library reads, for want of a getter. Whoever will read one checks it at
 * start-up, so that a version that has renamed it stops the application there, and not in the middle of a run.
 */
@RequiredArgsConstructor
public enum PrivateField {
    DEFERRED_RESULT_TIMEOUT(Owners.DEFERRED_RESULT, "timeoutValue"),
    DEFERRED_RESULT_TIMEOUT_RESULT(Owners.DEFERRED_RESULT, "timeoutResult"),
    DEFERRED_RESULT_TIMEOUT_CALLBACK(Owners.DEFERRED_RESULT, "timeoutCallback"),
    DEFERRED_RESULT_ERROR_CALLBACK(Owners.DEFERRED_RESULT, "errorCallback"),
    DEFERRED_RESULT_COMPLETION_CALLBACK(Owners.DEFERRED_RESULT, "completionCallback"),
    POOL_DECORATOR("org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor", "taskDecorator"),
    THREADS_DECORATOR("org.springframework.core.task.SimpleAsyncTaskExecutor", "taskDecorator"),
    ROUTING_CLIENT("org.springframework.cloud.gateway.filter.NettyRoutingFilter", "httpClient"),
    CODEC_DECODER("io.netty.channel.CombinedChannelDuplexHandler", "inboundHandler"),
    UNDECODED_BYTES("io.netty.handler.codec.ByteToMessageDecoder", "cumulation"),
    R2DBC_SAVEPOINT_COUNT("org.springframework.r2dbc.connection.ConnectionHolder", "savepointCounter"),
    R2DBC_SAVEPOINT_NAME(Owners.R2DBC_TRANSACTION, "savepointName"),
    R2DBC_CONNECTION(Owners.R2DBC_TRANSACTION, "connectionHolder"),
    KOTLIN_RESULT("kotlin.Result", "value"),
    KOTLIN_FAILURE("kotlin.Result$Failure", "exception"),
    KAFKA_ERROR_HANDLER(Owners.KAFKA_FACTORY, "commonErrorHandler"),
    KAFKA_ROLLBACK_PROCESSOR(Owners.KAFKA_FACTORY, "afterRollbackProcessor");

    private static final class Owners {
        static final String DEFERRED_RESULT = "org.springframework.web.context.request.async.DeferredResult";
        static final String KAFKA_FACTORY = "org.springframework.kafka.config.AbstractKafkaListenerContainerFactory";
        static final String R2DBC_TRANSACTION =
                "org.springframework.r2dbc.connection.R2dbcTransactionManager$ConnectionFactoryTransactionObject";
    }

    /** A name, since an application may lack the class. */
    private final String ownerName;

    private final String field;

    /** Keeps the field readable in a native image. */
    public void register(ReflectionHints hints, @Nullable ClassLoader loader) {
        hints.registerTypeIfPresent(loader, ownerName, type -> type.withField(field));
    }

    /** Throws unless the class has this field. */
    public void check(Class<?> owner) {
        find(owner);
    }

    /** As {@link #check(Class)}, for a class that the library cannot refer to. It does nothing if the application lacks that. */
    public void checkIfPresent() {
        if (ClassUtils.isPresent(ownerName, null)) {
            find(ClassUtils.resolveClassName(ownerName, null));
        }
    }

    /** Whether the object is of the very class that has this field. */
    public boolean isIn(Object instance) {
        return instance.getClass().getName().equals(ownerName);
    }

    /** For an object that the field {@link #isIn}. */
    public @Nullable Object read(Object instance) {
        return ReflectionUtils.getField(find(instance.getClass()), instance);
    }

    /** The owner is the class that declares the field, since a subclass may have one of the same name. */
    public <T> @Nullable Object read(Class<T> owner, T instance) {
        return ReflectionUtils.getField(find(owner), instance);
    }

    private Field find(Class<?> owner) {
        Field found = ReflectionUtils.findField(owner, field);
        if (found == null) {
            throw new IllegalStateException("Onceguard does not support this version of a library: " + owner.getName()
                    + " has no field " + field + ". Upgrade Onceguard.");
        }
        ReflectionUtils.makeAccessible(found);
        return found;
    }
}
