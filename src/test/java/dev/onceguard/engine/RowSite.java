package dev.onceguard.engine;

import dev.onceguard.spi.Page;
import dev.onceguard.spi.Reading;
import dev.onceguard.spi.RecordStore;
import dev.onceguard.spi.Row;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/** A {@link RecordStore} in memory, written from the manual. */
final class RowSite implements Site {
    private final NavigableMap<String, Row> rows = new TreeMap<>();

    private final class Rows implements RecordStore {
        @Override
        public Reading read(String id) {
            synchronized (rows) {
                return new Reading(rows.get(id), now());
            }
        }

        @Override
        public boolean swap(String id, Row seen, Row next) {
            synchronized (rows) {
                if (!Objects.equals(version(seen), version(rows.get(id)))) {
                    return false;
                }
                rows.compute(id, (same, old) -> next);
                return true;
            }
        }

        @Override
        public Page scanOpen(String cursor, int count) {
            synchronized (rows) {
                List<String> ids = rows.entrySet().stream()
                        .filter(row -> row.getValue().open() && row.getKey().compareTo(cursor) > 0)
                        .limit(count)
                        .map(Map.Entry::getKey)
                        .toList();
                return new Page(ids, ids.size() < count ? null : ids.get(count - 1));
            }
        }

        @Override
        public List<String> due(int count) {
            Instant now = now();
            synchronized (rows) {
                rows.values().removeIf(row -> !row.expiresAt().isAfter(now));
                return rows.entrySet().stream()
                        .filter(row -> row.getValue().dueAt() != null
                                && !row.getValue().dueAt().isAfter(now))
                        .sorted(Comparator.comparing(row -> row.getValue().dueAt()))
                        .limit(count)
                        .map(Map.Entry::getKey)
                        .toList();
            }
        }
    }

    private static String version(Row row) {
        return row == null ? null : row.version();
    }

    private static Instant now() {
        return Instant.ofEpochMilli(System.currentTimeMillis());
    }

    @Override
    public List<String> properties() {
        return List.of();
    }

    @Override
    public Optional<RecordStore> own() {
        return Optional.of(new Rows());
    }

    /** A row's times are the store's own, so each swap reads first. */
    @Override
    public List<Integer> roundTrips() {
        return List.of(4, 1);
    }

    /** Due rows can be listed only from the start, so their names are read again, at 500 a second at most. */
    @Override
    public int idleBytes() {
        return 50;
    }

    @Override
    public Object tap(Object bean, Link link) {
        if (!(bean instanceof RecordStore)) {
            return bean;
        }
        return Link.proxy(bean, (proxy, method, arguments) -> {
            Link.Sending call = () -> Link.invoke(bean, method, arguments);
            if (arguments == null || method.getDeclaringClass() != RecordStore.class) {
                return call.send();
            }
            boolean writes = method.getName().equals("swap");
            Object reply = link.carry(
                    new Link.Trip(arguments[0] + (writes ? data((Row) arguments[2]) : ""), writes, call, call),
                    () -> new UncheckedIOException(new SocketTimeoutException("The link is cut")));
            link.count(reply instanceof Reading reading ? data(reading.row()) : reply);
            return reply;
        });
    }

    private static String data(Row row) {
        return row == null ? "" : Link.text(row.data());
    }

    @Override
    public List<String> contents(String prefix) {
        Instant now = now();
        synchronized (rows) {
            return rows.entrySet().stream()
                    .filter(row -> row.getKey().startsWith(prefix)
                            && row.getValue().expiresAt().isAfter(now))
                    .map(row -> data(row.getValue()))
                    .toList();
        }
    }

    @Override
    public void close() {}
}
