package dev.onceguard.observe;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.MimeType;
import org.springframework.web.util.HtmlUtils;

/** The page's files. All of them come from the endpoint's own path, and none has an inline script or style. */
@RequiredArgsConstructor
final class OperatorPage {
    /**
     * A request for the operator's page.
     *
     * @param csrf Spring Security's token for it, if there is one. Its type differs between the web stacks
     */
    record Visit(
            String accept,
            String path,
            Function<String, @Nullable String> query,
            @Nullable Object csrf) {}

    /** Whether the endpoint takes a POST. */
    private final boolean writable;

    @SneakyThrows(IOException.class)
    WebEndpointResponse<Object> html(Visit visit) {
        BeanWrapper csrf = visit.csrf() == null ? null : PropertyAccessorFactory.forBeanPropertyAccess(visit.csrf());
        // Relative to the page, so that it holds behind any prefix.
        Map<String, Object> values = Map.of(
                "base",
                "./" + visit.path().substring(visit.path().lastIndexOf('/') + 1),
                "writable",
                writable,
                "csrfHeader",
                csrf == null ? "" : String.valueOf(csrf.getPropertyValue("headerName")),
                "csrfToken",
                csrf == null ? "" : String.valueOf(csrf.getPropertyValue("token")));
        String html = Pattern.compile("\\{\\{(\\w+)}}")
                .matcher(file("index.html").getContentAsString(UTF_8))
                .replaceAll(name ->
                        Matcher.quoteReplacement(HtmlUtils.htmlEscape(String.valueOf(values.get(name.group(1))))));
        return new WebEndpointResponse<>(html.getBytes(UTF_8), new MimeType("text", "html", UTF_8));
    }

    @SneakyThrows(IOException.class)
    WebEndpointResponse<Object> asset(String name) {
        return name.matches("[a-z]+\\.(js|css)") && file(name).exists()
                ? new WebEndpointResponse<>(
                        file(name).getContentAsByteArray(),
                        new MimeType("text", name.endsWith(".js") ? "javascript" : "css", UTF_8))
                : new WebEndpointResponse<>(404);
    }

    private static ClassPathResource file(String name) {
        return new ClassPathResource("page/" + name, OperatorPage.class);
    }
}
