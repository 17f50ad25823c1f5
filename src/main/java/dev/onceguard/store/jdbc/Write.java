package dev.onceguard.store.jdbc;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.sql.JDBCType;
import java.util.EnumMap;
import java.util.Map;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** One swap as the table sees it: the values for a whole row, and those that tell the row which it must replace. */
final class Write {
    /** What a statement can name, as {@code :LIFE} for example. */
    @RequiredArgsConstructor
    enum Value {
        ID("text", JDBCType.VARCHAR),
        FORMAT("int4", TableRow.FIRST_FORMAT),
        STATE("text", JDBCType.VARCHAR),
        OWNER("text", JDBCType.VARCHAR),
        VERSION("text", JDBCType.VARCHAR),
        TOKEN_VALUE("text", JDBCType.VARCHAR),
        PAUSE("int8", 0L),
        TOKEN("text", JDBCType.VARCHAR),
        BODY("bytea", JDBCType.BINARY),
        AGE("int8", 0L),
        LEASE("int8", 0L),
        LIFE("int8", 0L),
        /** How far the stored expiry may be from the new one, and stay. */
        SLACK("int8", 0L),
        /** Negative if it never becomes due. */
        DUE_IN("int8", -1L),
        /** All of the column {@code live_owner}, or what follows the due time in it. */
        LIVE("text", JDBCType.VARCHAR),
        SEEN_FORMAT("int4", 0),
        /** A row's version, or a token's value. */
        SEEN("text", JDBCType.VARCHAR),
        SEEN_LIFE("int8", -1L);

        /** In PostgreSQL. */
        final String type;

        /** A number, or the type of a null. A null with no type would have the driver prepare the statement anew. */
        @SuppressWarnings("ImmutableEnumChecker") // Neither can change.
        private final Object unset;
    }

    private static final long MOST_SLACK = 1000;

    final String id;
    final Slot seen;
    final Slot next;
    private final Map<Value, Object> values = new EnumMap<>(Value.class);

    private Write(String id, Slot seen, Slot next) {
        this.id = id;
        this.seen = seen;
        this.next = next;
        values.put(Value.ID, id);
    }

    static Write of(String prefix, RecordId name, Slot seen, Slot next) {
        Write write = new Write(TableRow.id(prefix, name), seen, next).set(Value.LIFE, next.life());
        if (seen instanceof Slot.Row row) {
            write.set(Value.SEEN_FORMAT, row.format()).set(Value.SEEN, TableRow.version(row));
        } else if (seen instanceof Slot.Token token) {
            write.set(Value.SEEN, token.value()).set(Value.SEEN_LIFE, token.life());
        }
        if (next instanceof Slot.Token token) {
            return write.set(Value.STATE, TableRow.TOKEN).set(Value.TOKEN_VALUE, token.value());
        }
        return next instanceof Slot.Row row ? write.row(name, row) : write;
    }

    private Write row(RecordId name, Slot.Row row) {
        String owner = row.kind() == Slot.Kind.FINAL ? null : row.owner().toString();
        String version = TableRow.version(row);
        if (row.isScheduled()) {
            // The version makes each unique. A letter stands for its first digit, since a collation may read digits as
            // one number.
            set(Value.DUE_IN, row.dueIn()).set(Value.LIVE, "v" + version.substring(1));
        } else if (row.isOpen()) {
            set(Value.LIVE, owner);
        }
        return set(Value.FORMAT, row.format())
                .set(Value.STATE, String.valueOf(row.kind().letter))
                .set(Value.OWNER, owner)
                .set(Value.VERSION, version)
                .set(Value.PAUSE, row.pause())
                .set(Value.TOKEN, name.isToken() && row.isOpen() ? name.name() : null)
                .set(Value.AGE, row.age())
                .set(Value.LEASE, row.lease())
                // Between steps the expiry moves only by the time that a write travels. If it stays, no index is
                // written.
                .set(Value.SLACK, row.kind() == Slot.Kind.RUNNING ? Math.min(MOST_SLACK, row.life() / 1000) : 0L);
    }

    static Write heartbeat(String id, long lease, long life) {
        return new Write(id, Slot.EMPTY, Slot.EMPTY)
                .set(Value.STATE, "H")
                .set(Value.LEASE, lease)
                .set(Value.LIFE, life);
    }

    private Write set(Value name, @Nullable Object value) {
        if (value != null) {
            values.put(name, value);
        }
        return this;
    }

    /** A {@link JDBCType} stands for null. A body's parts are joined only here, so a write that waits holds it once. */
    Object get(Value name) {
        return name == Value.BODY && next instanceof Slot.Row row ? row.body() : values.getOrDefault(name, name.unset);
    }

    int size() {
        return next instanceof Slot.Row row ? row.size() : 0;
    }

    /** Whether a statement can tell the slot that was seen, with no read first. */
    boolean needsNoRead() {
        return seen instanceof Slot.Empty
                || seen instanceof Slot.Token
                || (seen instanceof Slot.Row && !(next instanceof Slot.Row row && row.renews(seen)));
    }
}
