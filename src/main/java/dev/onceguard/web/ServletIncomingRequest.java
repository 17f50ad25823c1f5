package dev.onceguard.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.budget.Buffer;
import dev.onceguard.http.Forms;
import dev.onceguard.http.IncomingRequest;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.Part;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.util.MultiValueMap;
import org.springframework.web.multipart.MultipartRequest;
import org.springframework.web.util.WebUtils;

/** A servlet request, as the protocol sees it. */
@RequiredArgsConstructor
final class ServletIncomingRequest implements IncomingRequest {
    /** The query or the form is malformed. */
    static final class UndecodableParameters extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    private static final String CSRF_TOKEN = "org.springframework.security.web.csrf.CsrfToken";

    /** As the handler sees it. */
    final HttpServletRequest request;

    private final RereadableRequestWrapper rereadable;

    /** Whether the handler might read a form's bytes. */
    private final BooleanSupplier mayReadForm;

    private @Nullable Map<String, String[]> parameters;
    private boolean formKept;

    @Override
    public String method() {
        return request.getMethod();
    }

    @Override
    public String path() {
        return request.getRequestURI();
    }

    @Override
    public List<String> headers(String name) {
        return Collections.list(request.getHeaders(name));
    }

    @Override
    public @Nullable String contentType() {
        return request.getContentType();
    }

    @Override
    public long contentLength() {
        return request.getContentLengthLong();
    }

    @Override
    public List<String> parameter(String name) {
        allParameters();
        return Arrays.asList(requireNonNullElse(request.getParameterValues(name), new String[0]));
    }

    /** The container parses a form when it is first asked for a parameter, so the form's bytes are kept before that. */
    @SneakyThrows(IOException.class)
    private Map<String, String[]> allParameters() {
        if (parameters == null) {
            try {
                formKept = isForm()
                        && method().equals("POST")
                        && mayReadForm.getAsBoolean()
                        && FormRequestWrapper.keep(rereadable);
                parameters = request.getParameterMap();
            } catch (IllegalStateException | IllegalArgumentException e) {
                throw new UndecodableParameters();
            }
        }
        return parameters;
    }

    @Override
    public Map<String, String[]> parameters() throws IOException {
        if (!isMultipart()) {
            return allParameters();
        }
        // Containers list multipart fields as parameters too, some before those of the query and some after.
        Map<String, String[]> withoutFields = new HashMap<>(allParameters());
        MultiValueMap<String, String> query = Forms.fields(request.getQueryString(), UTF_8);
        for (Part field : fields()) {
            withoutFields.put(
                    field.name(), query.getOrDefault(field.name(), List.of()).toArray(String[]::new));
        }
        return withoutFields;
    }

    @Override
    public String csrfParameter() {
        Object csrf = request.getAttribute(CSRF_TOKEN);
        return csrf == null ? "_csrf" : String.valueOf(new BeanWrapperImpl(csrf).getPropertyValue("parameterName"));
    }

    @Override
    public boolean isMultipart() {
        return WebUtils.getNativeRequest(request, MultipartRequest.class) != null;
    }

    @Override
    public List<Part> parts() throws IOException {
        List<Part> parts = new ArrayList<>(fields());
        requireNonNull(WebUtils.getNativeRequest(request, MultipartRequest.class)).getMultiFileMap().values().stream()
                .flatMap(List::stream)
                .forEach(file -> parts.add(new Part(
                        file.getName(),
                        requireNonNullElse(file.getOriginalFilename(), ""),
                        file.getContentType(),
                        file.getSize(),
                        file)));
        return parts;
    }

    @SneakyThrows(ServletException.class)
    private List<Part> fields() throws IOException {
        return request.getParts().stream()
                .filter(part -> part.getSubmittedFileName() == null)
                .map(part ->
                        new Part(part.getName(), null, part.getContentType(), part.getSize(), part::getInputStream))
                .toList();
    }

    @Override
    public @Nullable Body body() throws IOException {
        Buffer bytes = formKept ? null : rereadable.readAll();
        if (bytes != null) {
            return new Body(bytes.size(), bytes::input);
        }
        return formKept || (isForm() && FormRequestWrapper.hasFields(request)) ? Body.EMPTY : null;
    }
}
