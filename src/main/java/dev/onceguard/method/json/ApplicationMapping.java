package dev.onceguard.method.json;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Type;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.ClassUtils;

/** The application's own mapper, for a value that only its modules or its settings carry. It has read the request's body too. */
final class ApplicationMapping {
    private ApplicationMapping() {}

    static Optional<PlainMapping> find(BeanFactory beans) {
        ClassLoader loader = ApplicationMapping.class.getClassLoader();
        Optional<PlainMapping> three = ClassUtils.isPresent("tools.jackson.databind.ObjectMapper", loader)
                ? Three.find(beans)
                : Optional.empty();
        return three.isEmpty() && ClassUtils.isPresent("com.fasterxml.jackson.databind.ObjectMapper", loader)
                ? Two.find(beans)
                : three;
    }

    private record Three(tools.jackson.databind.json.JsonMapper mapper) implements PlainMapping {
        static Optional<PlainMapping> find(BeanFactory beans) {
            return Optional.ofNullable(beans.getBeanProvider(tools.jackson.databind.json.JsonMapper.class)
                            .getIfUnique())
                    .map(Three::new);
        }

        @Override
        public void write(@Nullable Object value, OutputStream out) {
            mapper.writeValue(out, value);
        }

        @Override
        public @Nullable Object read(byte[] json, int offset, Type type, Fractions fractions) {
            return mapper.readValue(json, offset, json.length - offset, mapper.constructType(type));
        }
    }

    private record Two(com.fasterxml.jackson.databind.ObjectMapper mapper) implements PlainMapping {
        static Optional<PlainMapping> find(BeanFactory beans) {
            return Optional.ofNullable(beans.getBeanProvider(com.fasterxml.jackson.databind.ObjectMapper.class)
                            .getIfUnique())
                    .map(Two::new);
        }

        @Override
        public void write(@Nullable Object value, OutputStream out) throws IOException {
            mapper.writeValue(out, value);
        }

        @Override
        public @Nullable Object read(byte[] json, int offset, Type type, Fractions fractions) throws IOException {
            return mapper.readValue(json, offset, json.length - offset, mapper.constructType(type));
        }
    }
}
