package dev.onceguard.web;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.method.JsonDigest;
import dev.onceguard.store.Digest;
import dev.onceguard.store.Digester;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.Part;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.core.io.InputStreamSource;
import org.springframework.http.MediaType;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.multipart.MultipartRequest;
import org.springframework.web.util.WebUtils;

/** Says whether two requests are the same: their method, path, parameters and body. The formula is a stored format. */
@RequiredArgsConstructor
final class RequestFingerprint {
    private static final String CSRF_TOKEN = "org.springframework.security.web.csrf.CsrfToken";

    private final int sizeLimit;

    /**
     * @param request as the handler sees it
     * @param body keeps the bytes for the handler
     * @param tokenParameter left out, as where a token travels does not count
     */
    Digest of(HttpServletRequest request, RereadableRequest body, @Nullable String tokenParameter)
            throws IOException, ServletException {
        String type = mediaType(request.getContentType());
        MultipartRequest multipart = WebUtils.getNativeRequest(request, MultipartRequest.class);
        boolean form = type.equals(MediaType.APPLICATION_FORM_URLENCODED_VALUE);
        if (multipart == null && request.getContentLengthLong() > sizeLimit) {
            throw new IdempotencyException(RefusalCode.REQUEST_TOO_LARGE);
        }
        // Parameters come before the body, because the container parses a form only while its body is unread.
        Map<String, String[]> parameters = new TreeMap<>(request.getParameterMap());
        List<String> ignored = new ArrayList<>();
        if (tokenParameter != null) {
            ignored.add(tokenParameter);
        }
        if (form || multipart != null) {
            Object csrf = request.getAttribute(CSRF_TOKEN);
            ignored.add(
                    csrf == null
                            ? "_csrf"
                            : String.valueOf(new BeanWrapperImpl(csrf).getPropertyValue("parameterName")));
        }
        ignored.forEach(parameters::remove);

        Digester digester = new Digester().text(request.getMethod()).text(request.getRequestURI());
        if (multipart != null) {
            for (List<MultipartFile> files : new TreeMap<>(multipart.getMultiFileMap()).values()) {
                for (MultipartFile file : files) {
                    digester.tag('F')
                            .text(file.getName())
                            .text(requireNonNullElse(file.getOriginalFilename(), ""))
                            .digest(part(file.getContentType(), file.getSize(), file));
                }
            }
            for (Part part : request.getParts().stream()
                    .sorted(Comparator.comparing(Part::getName))
                    .toList()) {
                if (part.getSubmittedFileName() == null && !ignored.contains(part.getName())) {
                    // The container lists a field as a parameter too, after those of the query. Its bytes count
                    // instead.
                    parameters.computeIfPresent(
                            part.getName(), (name, values) -> Arrays.copyOf(values, Math.max(0, values.length - 1)));
                    digester.tag('T')
                            .text(part.getName())
                            .digest(part(part.getContentType(), part.getSize(), part::getInputStream));
                }
            }
        } else {
            digester.tag('B').digest(content(type, body.readAll(sizeLimit)));
        }
        parameters.forEach((name, values) -> {
            for (String value : values) {
                digester.tag('P').text(name).text(value);
            }
        });
        return digester.finish();
    }

    private Digest part(@Nullable String contentType, long size, InputStreamSource source) throws IOException {
        String type = mediaType(contentType);
        try (InputStream bytes = source.getInputStream()) {
            return isJson(type) && size <= sizeLimit ? content(type, bytes.readAllBytes()) : raw(bytes);
        }
    }

    private static Digest content(String type, byte[] bytes) throws IOException {
        Digest json = isJson(type) ? JsonDigest.of(bytes) : null;
        return json != null ? json : raw(new ByteArrayInputStream(bytes));
    }

    private static Digest raw(InputStream bytes) throws IOException {
        return new Digester().tag('#').rest(bytes).finish();
    }

    private static boolean isJson(String type) {
        return type.equals(MediaType.APPLICATION_JSON_VALUE) || type.endsWith("+json");
    }

    private static String mediaType(@Nullable String contentType) {
        return contentType == null ? "" : contentType.split(";", 2)[0].trim().toLowerCase(Locale.ROOT);
    }
}
