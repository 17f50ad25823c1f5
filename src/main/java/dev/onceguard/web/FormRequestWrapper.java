package dev.onceguard.web;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.budget.Buffer;
import dev.onceguard.http.Forms;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringTokenizer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.MultiValueMap;
import org.springframework.util.StreamUtils;
import org.springframework.util.StringUtils;
import org.springframework.web.util.WebUtils;

/**
 * Adds a form's fields to the parameters, as the container would have if the guard had not read the form's bytes. It goes
 * beneath the application's own wrappers, so that those which clean or note parameters still see them.
 */
final class FormRequestWrapper extends HttpServletRequestWrapper {
    private final Map<String, String[]> parameters;

    private FormRequestWrapper(HttpServletRequest container, MultiValueMap<String, String> form) {
        super(container);
        Map<String, String[]> all = new LinkedHashMap<>(container.getParameterMap());
        form.forEach((name, values) -> all.merge(
                name,
                values.toArray(String[]::new),
                (query, fields) -> requireNonNull(StringUtils.concatenateStringArrays(query, fields))));
        parameters = Collections.unmodifiableMap(all);
    }

    /** Reads a form ahead and keeps its bytes for the handler. Returns false if someone has had them or its fields before. */
    static boolean keep(RereadableRequestWrapper request) throws IOException {
        ServletRequestWrapper innermost = request;
        while (innermost.getRequest() instanceof ServletRequestWrapper next) {
            innermost = next;
        }
        HttpServletRequest container = (HttpServletRequest) innermost.getRequest();
        Buffer bytes = request.isOpened() || isRead(container) ? null : request.readAll();
        if (bytes == null) {
            return false;
        }
        // A mock request has both the bytes and the fields.
        if (!hasFields(container)) {
            String charset = requireNonNullElse(container.getCharacterEncoding(), WebUtils.DEFAULT_CHARACTER_ENCODING);
            innermost.setRequest(new FormRequestWrapper(
                    container,
                    Forms.fields(StreamUtils.copyToString(bytes.input(), ISO_8859_1), Charset.forName(charset))));
        }
        return true;
    }

    private static boolean isRead(HttpServletRequest container) throws IOException {
        try {
            return container.getInputStream().isFinished();
        } catch (IllegalStateException takenAsReader) {
            return true;
        }
    }

    /** Whether the request has more parameters than its query accounts for. */
    static boolean hasFields(HttpServletRequest request) {
        return request.getParameterMap().values().stream()
                        .mapToInt(values -> values.length)
                        .sum()
                > new StringTokenizer(requireNonNullElse(request.getQueryString(), ""), "&").countTokens();
    }

    @Override
    public @Nullable String getParameter(String name) {
        String[] values = parameters.get(name);
        return values == null ? null : values[0];
    }

    @Override
    public String @Nullable [] getParameterValues(String name) {
        String[] values = parameters.get(name);
        return values == null ? null : values.clone();
    }

    @Override
    public Enumeration<String> getParameterNames() {
        return Collections.enumeration(parameters.keySet());
    }

    @Override
    public Map<String, String[]> getParameterMap() {
        return parameters;
    }
}
