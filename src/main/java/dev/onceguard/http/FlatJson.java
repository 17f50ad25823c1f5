package dev.onceguard.http;

import java.io.ByteArrayOutputStream;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/** Writes an object of texts, whole numbers and flags. It needs no mapper, so the application's naming rules cannot change it. */
final class FlatJson {
    private static final JsonFactory JSON = new JsonFactory();

    private FlatJson() {}

    /** A member that is null is left out. */
    static byte[] of(Map<String, @Nullable Object> members) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator json = JSON.createGenerator(ObjectWriteContext.empty(), bytes)) {
            json.writeStartObject();
            members.forEach((name, value) -> {
                if (value instanceof Integer number) {
                    json.writeNumberProperty(name, number);
                } else if (value instanceof Boolean flag) {
                    json.writeBooleanProperty(name, flag);
                } else if (value != null) {
                    json.writeStringProperty(name, value.toString());
                }
            });
            json.writeEndObject();
        }
        return bytes.toByteArray();
    }
}
