package dev.onceguard.web;

import dev.onceguard.http.OutcomeHeaders;
import static java.util.Objects.requireNonNull;

import dev.onceguard.http.StoredResponse;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** Notes which headers a handler sets, or, while it is muted, lets nothing through to the status and headers. */
class HeaderRecordingWrapper extends HttpServletResponseWrapper {

    private @Nullable Set<String> names;
    private @Nullable Locale locale;
    private boolean muted;

    HeaderRecordingWrapper(HttpServletResponse response) {
        super(response);
    }

    void recordHeaders() {
        names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    }

    void mute(boolean muted) {
        this.muted = muted;
    }

    boolean isMuted() {
        return muted;
    }

    /** What was set since {@link #recordHeaders}. Headers of filters and of CORS were set before that. */
    List<Map.Entry<String, String>> handlerHeaders() {
        List<Map.Entry<String, String>> headers = new ArrayList<>();
        String type = getContentType();
        if (type != null) {
            headers.add(Map.entry(HttpHeaders.CONTENT_TYPE, type));
        }
        if (locale != null) {
            headers.add(Map.entry(HttpHeaders.CONTENT_LANGUAGE, locale.toLanguageTag()));
        }
        for (String name : requireNonNull(names)) {
            if (StoredResponse.keepsHeader(name)) {
                getHeaders(name).forEach(value -> headers.add(Map.entry(name, value)));
            }
        }
        return headers;
    }

    /** Those of the response beneath, which are neither recorded nor muted. */
    OutcomeHeaders outcomeHeaders() {
        HttpServletResponse beneath = (HttpServletResponse) getResponse();
        return new OutcomeHeaders(beneath::getHeader, beneath::setHeader, beneath::addHeader);
    }

    private boolean passes(@Nullable String name) {
        if (names != null && name != null) {
            names.add(name);
        }
        return !muted;
    }

    @Override
    public void setHeader(String name, @Nullable String value) {
        if (passes(name)) {
            super.setHeader(name, value);
        }
    }

    @Override
    public void addHeader(String name, @Nullable String value) {
        if (passes(name)) {
            super.addHeader(name, value);
        }
    }

    @Override
    public void setIntHeader(String name, int value) {
        setHeader(name, Integer.toString(value));
    }

    @Override
    public void addIntHeader(String name, int value) {
        addHeader(name, Integer.toString(value));
    }

    @Override
    public void setDateHeader(String name, long date) {
        if (passes(name)) {
            super.setDateHeader(name, date);
        }
    }

    @Override
    public void addDateHeader(String name, long date) {
        if (passes(name)) {
            super.addDateHeader(name, date);
        }
    }

    @Override
    public void setStatus(int status) {
        if (!muted) {
            super.setStatus(status);
        }
    }

    @Override
    public void setLocale(Locale locale) {
        if (!muted) {
            this.locale = names == null ? null : locale;
            super.setLocale(locale);
        }
    }

    @Override
    public void setContentType(@Nullable String type) {
        if (!muted) {
            super.setContentType(type);
        }
    }

    @Override
    public void setContentLength(int length) {
        setContentLengthLong(length);
    }

    @Override
    public void setContentLengthLong(long length) {
        if (!muted) {
            super.setContentLengthLong(length);
        }
    }
}
