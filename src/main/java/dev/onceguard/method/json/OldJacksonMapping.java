package dev.onceguard.method.json;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.BeanProperty;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.introspect.AnnotatedClass;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.fasterxml.jackson.databind.introspect.NopAnnotationIntrospector;
import com.fasterxml.jackson.databind.introspect.VisibilityChecker;
import com.fasterxml.jackson.databind.jsontype.TypeSerializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.BeanSerializerModifier;
import com.fasterxml.jackson.databind.ser.ContextualSerializer;
import com.fasterxml.jackson.databind.type.CollectionType;
import dev.onceguard.method.json.PlainMapping.Fractions;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Type;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** {@link JsonMapping} on Jackson 2. */
final class OldJacksonMapping implements JsonMapping {
    private final ObjectMapper mapper = new ObjectMapper()
            .findAndRegisterModules()
            .registerModule(new SimpleModule("onceguard-order")
                    .addAbstractTypeMapping(Set.class, LinkedHashSet.class)
                    .addAbstractTypeMapping(Map.class, LinkedHashMap.class))
            .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID)
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS, SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
            .disable(
                    DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
                    DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE);
    private final ObjectMapper digesting =
            mapper.copy().disable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID).registerModule(new DigestModule());

    @Override
    public void write(@Nullable Object value, OutputStream out) throws IOException {
        mapper.writeValue(out, value);
    }

    @Override
    public @Nullable Object read(byte[] json, int offset, Type type, Fractions fractions) throws IOException {
        ObjectReader reader = mapper.readerFor(mapper.constructType(type));
        return (fractions == Fractions.DOUBLE ? reader : reader.with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS))
                .readValue(json, offset, json.length - offset);
    }

    @Override
    public byte[] writeForDigest(@Nullable Object value) throws IOException {
        return digesting.writeValueAsBytes(value);
    }

    private boolean hasProperties(Class<?> type) {
        BeanDescription bean = mapper.getSerializationConfig().introspect(mapper.constructType(type));
        return bean.findAnyGetter() != null
                || bean.findProperties().stream().anyMatch(BeanPropertyDefinition::couldSerialize);
    }

    @SuppressWarnings("serial")
    private final class DigestModule extends SimpleModule {
        @Override
        public void setupModule(SetupContext context) {
            context.insertAnnotationIntrospector(new NopAnnotationIntrospector() {
                @Override
                public VisibilityChecker<?> findAutoDetectVisibility(
                        AnnotatedClass type, VisibilityChecker<?> visible) {
                    return Fields.hidesState(type.getRawType(), OldJacksonMapping.this::hasProperties)
                            ? visible.withFieldVisibility(Visibility.ANY)
                            : visible;
                }
            });
            context.addBeanSerializerModifier(new BeanSerializerModifier() {
                @Override
                public JsonSerializer<?> modifyCollectionSerializer(
                        SerializationConfig config,
                        CollectionType type,
                        BeanDescription bean,
                        JsonSerializer<?> plain) {
                    return new SetSerializer(plain);
                }
            });
        }
    }

    /** Leaves the writing to Jackson's own serializer, which knows the elements' declared type. */
    private final class SetSerializer extends JsonSerializer<Object> implements ContextualSerializer {
        private final JsonSerializer<Object> plain;

        @SuppressWarnings("unchecked")
        SetSerializer(JsonSerializer<?> plain) {
            this.plain = (JsonSerializer<Object>) plain;
        }

        @Override
        public JsonSerializer<?> createContextual(SerializerProvider context, BeanProperty property)
                throws JsonMappingException {
            return new SetSerializer(context.handlePrimaryContextualization(plain, property));
        }

        @Override
        public boolean isEmpty(SerializerProvider context, Object value) {
            return plain.isEmpty(context, value);
        }

        @Override
        public void serialize(Object value, JsonGenerator out, SerializerProvider context) throws IOException {
            plain.serialize(SetOrder.fixed(value, OldJacksonMapping.this), out, context);
        }

        @Override
        public void serializeWithType(Object value, JsonGenerator out, SerializerProvider context, TypeSerializer types)
                throws IOException {
            plain.serializeWithType(SetOrder.fixed(value, OldJacksonMapping.this), out, context, types);
        }
    }
}
