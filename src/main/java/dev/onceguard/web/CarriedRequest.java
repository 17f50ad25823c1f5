package dev.onceguard.web;

import dev.onceguard.method.finishing.Carried;
import dev.onceguard.record.Bytes;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.context.request.WebRequestInterceptor;
import org.springframework.web.util.UriComponentsBuilder;

/** The method and the address of a servlet request, and with them the EntityManager of open-in-view. A query may hold a credential. */
public final class CarriedRequest implements Carried {
    private static final List<String> GETTERS =
            List.of("getMethod", "getScheme", "getServerName", "getRequestURI", "getContextPath", "getServletPath");

    private final SingletonSupplier<Optional<WebRequestInterceptor>> openInView;

    public CarriedRequest(ConfigurableListableBeanFactory beans) {
        openInView =
                SingletonSupplier.of(() -> Optional.ofNullable((WebRequestInterceptor) OpenInView.interceptor(beans)));
    }

    @Override
    public String name() {
        return "#request";
    }

    @Override
    public byte @Nullable [] take() {
        if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current)) {
            return null;
        }
        HttpServletRequest request = current.getRequest();
        try {
            return Bytes.of(out -> {
                // A path's parameters may hold a session's id.
                Bytes.writeTexts(
                        out,
                        request.getMethod(),
                        request.getScheme(),
                        request.getServerName(),
                        request.getRequestURI().replaceAll(";[^/]*", ""),
                        request.getContextPath(),
                        request.getServletPath());
                out.writeInt(request.getServerPort());
            });
        } catch (RuntimeException ended) {
            // The application has passed its request on to this thread, and the container has since taken that back.
            return null;
        }
    }

    @Override
    @SneakyThrows
    public Runnable give(byte @Nullable [] taken) {
        if (taken == null) {
            return () -> {};
        }
        ServletWebRequest request = new ServletWebRequest((HttpServletRequest) Proxy.newProxyInstance(
                HttpServletRequest.class.getClassLoader(),
                new Class<?>[] {HttpServletRequest.class},
                new Remains(ByteBuffer.wrap(taken))));
        WebRequestInterceptor entities = openInView.obtain().orElse(null);
        if (entities != null) {
            entities.preHandle(request);
        }
        RequestAttributes before = RequestContextHolder.getRequestAttributes();
        RequestContextHolder.setRequestAttributes(request);
        return () -> {
            RequestContextHolder.setRequestAttributes(before);
            close(entities, request);
        };
    }

    @SneakyThrows
    private static void close(@Nullable WebRequestInterceptor entities, ServletWebRequest request) {
        if (entities != null) {
            entities.afterCompletion(request, null);
        }
    }

    /** It throws for what it does not have, since a header that seemed absent could mean the default tenant. */
    private static final class Remains implements InvocationHandler {
        private final Map<String, Object> known = new HashMap<>();
        private final Map<Object, @Nullable Object> attributes = new HashMap<>();

        Remains(ByteBuffer in) {
            GETTERS.forEach(getter -> known.put(getter, Bytes.text(in)));
            known.put("getServerPort", in.getInt());
            known.put("isSecure", "https".equals(known.get("getScheme")));
            known.put("getDispatcherType", DispatcherType.REQUEST);
            known.put("getLocale", LocaleContextHolder.getLocale());
        }

        @Override
        @SuppressWarnings("JdkObsolete") // The servlet API demands a StringBuffer.
        public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
            String name = method.getName();
            if (known.containsKey(name) || name.matches("getQueryString|getPathInfo|getCharacterEncoding")) {
                return known.get(name);
            }
            if (name.equals("getRequestURL")) {
                return new StringBuffer(UriComponentsBuilder.newInstance()
                        .scheme((String) known.get("getScheme"))
                        .host((String) known.get("getServerName"))
                        .port(String.valueOf(known.get("getServerPort")).replaceFirst("^(80|443)$", "-1"))
                        .path(String.valueOf(known.get("getRequestURI")))
                        .build()
                        .toString());
            }
            if (name.endsWith("Attribute")
                    && arguments[0].toString().matches("(org\\.springframework|jakarta|dev\\.onceguard)\\..*")) {
                return name.startsWith("get")
                        ? attributes.get(arguments[0])
                        : attributes.put(arguments[0], arguments.length > 1 ? arguments[1] : null);
            }
            if (method.getDeclaringClass() == Object.class) {
                return name.equals("equals")
                        ? equals(arguments[0] instanceof Proxy other ? Proxy.getInvocationHandler(other) : null)
                        : method.invoke(this);
            }
            if (method.isDefault()) {
                return InvocationHandler.invokeDefault(proxy, method, arguments);
            }
            throw new IllegalStateException("In the background a request has only its method and its address, so "
                    + name + " cannot be used. Take what the work needs as a parameter, such as a @RequestHeader");
        }
    }
}
