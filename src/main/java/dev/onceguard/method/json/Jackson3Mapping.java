package dev.onceguard.method.json;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import dev.onceguard.method.json.PlainMapping.Fractions;
import java.io.OutputStream;
import java.lang.reflect.Type;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.AnnotatedClass;
import tools.jackson.databind.introspect.BeanPropertyDefinition;
import tools.jackson.databind.introspect.ClassIntrospector;
import tools.jackson.databind.introspect.NopAnnotationIntrospector;
import tools.jackson.databind.introspect.VisibilityChecker;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.ValueSerializerModifier;
import tools.jackson.databind.type.CollectionType;

/** {@link JsonMapping} on Jackson 3. */
final class Jackson3Mapping implements JsonMapping {
    private final JsonMapper mapper = JsonMapper.builder()
            .findAndAddModules()
            .addModule(new SimpleModule("onceguard-order")
                    .addAbstractTypeMapping(Set.class, LinkedHashSet.class)
                    .addAbstractTypeMapping(Map.class, LinkedHashMap.class))
            .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
            .build();
    private final JsonMapper digesting = mapper.rebuild()
            .disable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
            .addModule(new DigestModule())
            .build();

    @Override
    public void write(@Nullable Object value, OutputStream out) {
        mapper.writeValue(out, value);
    }

    @Override
    public @Nullable Object read(byte[] json, int offset, Type type, Fractions fractions) {
        return reader(type, fractions).readValue(json, offset, json.length - offset);
    }

    @Override
    public @Nullable Object readWithDefaults(byte[] json, int offset, Type type, Fractions fractions) {
        return reader(type, fractions)
                .without(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
                .readValue(json, offset, json.length - offset);
    }

    private ObjectReader reader(Type type, Fractions fractions) {
        ObjectReader reader = mapper.readerFor(mapper.constructType(type));
        return fractions == Fractions.DOUBLE ? reader : reader.with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);
    }

    @Override
    public byte[] writeForDigest(@Nullable Object value) {
        return digesting.writeValueAsBytes(value);
    }

    private boolean hasProperties(Class<?> raw) {
        SerializationConfig config = mapper.serializationConfig();
        ClassIntrospector classes = config.classIntrospectorInstance().forOperation(config);
        JavaType type = mapper.constructType(raw);
        BeanDescription bean = classes.introspectForSerialization(type, classes.introspectClassAnnotations(type));
        return bean.findAnyGetter() != null
                || bean.findProperties().stream().anyMatch(BeanPropertyDefinition::couldSerialize);
    }

    @SuppressWarnings("serial")
    private final class DigestModule extends SimpleModule {
        @Override
        public void setupModule(SetupContext context) {
            context.insertAnnotationIntrospector(new NopAnnotationIntrospector() {
                @Override
                public VisibilityChecker findAutoDetectVisibility(
                        MapperConfig<?> config, AnnotatedClass type, VisibilityChecker visible) {
                    return Fields.hidesState(type.getRawType(), Jackson3Mapping.this::hasProperties)
                            ? visible.withFieldVisibility(Visibility.ANY)
                            : visible;
                }
            });
            context.addSerializerModifier(new ValueSerializerModifier() {
                @Override
                public ValueSerializer<?> modifyCollectionSerializer(
                        SerializationConfig config,
                        CollectionType type,
                        BeanDescription.Supplier bean,
                        ValueSerializer<?> plain) {
                    return new SetSerializer(plain);
                }
            });
        }
    }

    /** Leaves the writing to Jackson's own serializer, which knows the elements' declared type. */
    private final class SetSerializer extends ValueSerializer<Object> {
        private final ValueSerializer<Object> plain;

        @SuppressWarnings("unchecked")
        SetSerializer(ValueSerializer<?> plain) {
            this.plain = (ValueSerializer<Object>) plain;
        }

        @Override
        public ValueSerializer<?> createContextual(SerializationContext context, BeanProperty property) {
            return new SetSerializer(context.handlePrimaryContextualization(plain, property));
        }

        @Override
        public boolean isEmpty(SerializationContext context, Object value) {
            return plain.isEmpty(context, value);
        }

        @Override
        public void serialize(Object value, JsonGenerator out, SerializationContext context) {
            plain.serialize(SetOrder.fixed(value, Jackson3Mapping.this), out, context);
        }

        @Override
        public void serializeWithType(
                Object value, JsonGenerator out, SerializationContext context, TypeSerializer types) {
            plain.serializeWithType(SetOrder.fixed(value, Jackson3Mapping.this), out, context, types);
        }
    }
}
