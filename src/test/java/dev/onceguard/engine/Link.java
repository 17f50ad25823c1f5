package dev.onceguard.engine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import lombok.SneakyThrows;
import org.springframework.util.ClassUtils;

/**
 * What passes between one instance and its store. A fault strikes only the calls that name one record, so cases can share an
 * instance. A call that it strikes fails at once as a timeout would, so no case waits for {@code store-timeout}.
 */
final class Link {
    interface Sending {
        Object send() throws Throwable;
    }

    /** One round trip. {@code later} sends it after its caller has left, and so on a connection of its own. */
    record Trip(String request, boolean writes, Sending now, Sending later) {}

    /** Calls, and the bytes of their values in both directions. */
    record Traffic(long calls, long bytes) {}

    private enum Fault {
        DELAY,
        LOSE_REPLY
    }

    /** The calls that contain any of some names. */
    static final class Line {
        final AtomicInteger calls = new AtomicInteger();

        private final List<String> names;
        private final AtomicReference<Fault> next = new AtomicReference<>();
        private volatile boolean cut;
        private volatile Sending delayed;

        private Line(List<String> names) {
            this.names = names;
        }

        void cut() {
            cut = true;
        }

        void mend() {
            cut = false;
        }

        /** The next write stays on its way until {@link #land}, and the line is cut behind it. */
        void delayNextWrite() {
            next.set(Fault.DELAY);
        }

        /** The store takes the next write, and the line is cut before its reply. */
        void loseNextReply() {
            next.set(Fault.LOSE_REPLY);
        }

        @SneakyThrows
        void land() {
            assertThat(delayed).as("the delayed write").isNotNull();
            delayed.send();
        }

        private Object carry(Trip trip, Supplier<Exception> timeout) throws Throwable {
            calls.incrementAndGet();
            if (cut) {
                throw timeout.get();
            }
            Fault fault = trip.writes() ? next.getAndSet(null) : null;
            if (fault == null) {
                return trip.now().send();
            }
            if (fault == Fault.DELAY) {
                delayed = trip.later();
            } else {
                trip.now().send();
            }
            cut = true;
            throw timeout.get();
        }
    }

    private final List<Line> lines = new CopyOnWriteArrayList<>();
    private final AtomicLong calls = new AtomicLong();
    private final AtomicLong bytes = new AtomicLong();

    Line line(List<String> names) {
        Line line = new Line(names);
        lines.add(line);
        return line;
    }

    void mendAll() {
        lines.forEach(Line::mend);
    }

    Object carry(Trip trip, Supplier<Exception> timeout) throws Throwable {
        calls.incrementAndGet();
        count(trip.request());
        for (Line line : lines) {
            if (line.names.stream().anyMatch(trip.request()::contains)) {
                return line.carry(trip, timeout);
            }
        }
        return trip.now().send();
    }

    <T> T count(T value) {
        bytes.addAndGet(text(value).length());
        return value;
    }

    Traffic during(Runnable action) {
        Traffic before = new Traffic(calls.get(), bytes.get());
        action.run();
        return new Traffic(calls.get() - before.calls(), bytes.get() - before.bytes());
    }

    /** One character for each byte. */
    static String text(Object value) {
        if (value instanceof byte[] raw) {
            return new String(raw, ISO_8859_1);
        }
        if (value instanceof Object[] values) {
            return text(Arrays.asList(values));
        }
        if (value instanceof Collection<?> values) {
            return values.stream().map(Link::text).collect(Collectors.joining(" "));
        }
        return value == null ? "" : value.toString();
    }

    /** Has every interface of the target. */
    static Object proxy(Object target, InvocationHandler handler) {
        return Proxy.newProxyInstance(
                Link.class.getClassLoader(),
                ClassUtils.getAllInterfacesForClass(target.getClass(), Link.class.getClassLoader()),
                handler);
    }

    static Object invoke(Object target, Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }
}
