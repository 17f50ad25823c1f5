package dev.onceguard.store.jdbc;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * A row of the table as it was read, and the columns that hold a slot. A text that is null reads as empty.
 *
 * @param slot is empty if the row has expired
 * @param ownLife what is left of its life without its heartbeat
 * @param request the version, but in format 1
 * @param token what the column {@code business_key} begins with, which is the token if this is a token's record
 */
record TableRow(
        String id, Slot slot, String state, long expiresAt, long ownLife, String owner, String request, String token) {

    /** Comes before a due time in the column {@code live_owner}, and after any owner. */
    static final String DUE = "z";

    /** Tokens and heartbeats are the same in all releases, so that any instance can spend the one and honour the other. */
    static final int FIRST_FORMAT = 1;

    static final String TOKEN = "T";
    private static final int VERSION_LENGTH = 16;
    private static final Pattern VERSION = Pattern.compile("[0-9a-f]{" + VERSION_LENGTH + "}");
    private static final Pattern OWNER = Pattern.compile("([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})?");

    static TableRow read(ResultSet found) throws SQLException {
        String state = text(found, "state");
        String owner = text(found, "owner");
        String request = text(found, "request");
        return new TableRow(
                found.getString("id"),
                slot(found, state, owner, request),
                state,
                found.getLong("expires_at"),
                found.getLong("expires_at") - found.getLong("read_at"),
                owner,
                request,
                text(found, "business_key").split("\u001f", 2)[0]);
    }

    private static Slot slot(ResultSet found, String state, String owner, String request) throws SQLException {
        long now = found.getLong("read_at");
        long lease = found.getLong("renewed_lease") - now;
        long life = found.getLong("renewed_expiry") - now;
        int format = found.getInt("format");
        if (life <= 0) {
            return Slot.EMPTY;
        }
        if (format == FIRST_FORMAT && state.equals(TOKEN)) {
            return new Slot.Token(text(found, "token_value"), life);
        }
        byte[] body = requireNonNullElse(found.getBytes("answer"), new byte[0]);
        Slot.Kind kind = Slot.Kind.of(state.charAt(0)).orElse(null);
        if (format > FIRST_FORMAT
                && format <= Slot.Row.FORMAT
                && kind != null
                && VERSION.matcher(request).matches()
                && OWNER.matcher(owner).matches()) {
            long version = HexFormat.fromHexDigitsToLong(request);
            return kind == Slot.Kind.FINAL
                    ? Slot.Row.ofFinal(version, life, body).withFormat(format)
                    : new Slot.Row(
                            format,
                            kind,
                            owner.isEmpty() ? Slot.Row.NOBODY : UUID.fromString(owner),
                            version,
                            now - found.getLong("started_at"),
                            lease,
                            found.getLong("retention"),
                            life,
                            List.of(body));
        }
        Map<String, Object> columns = new HashMap<>();
        ResultSetMetaData names = found.getMetaData();
        for (int i = 1; i <= names.getColumnCount(); i++) {
            String name = names.getColumnLabel(i).toLowerCase(Locale.ROOT);
            if (!name.matches("answer|read_at|renewed_.*") && found.getString(i) != null) {
                columns.put(name, found.getString(i));
            }
        }
        return new Slot.Other(Slot.Layout.SQL, body, columns, found.getLong("lease_end") - lease, life);
    }

    private static String text(ResultSet found, String column) throws SQLException {
        return requireNonNullElse(found.getString(column), "");
    }

    static String version(Slot.Row row) {
        return HexFormat.of().toHexDigits(row.version());
    }

    static long dueAt(String liveOwner) {
        return Long.parseLong(liveOwner.substring(DUE.length(), liveOwner.length() - VERSION_LENGTH));
    }

    static String id(String prefix, RecordId id) {
        return prefix + (id.isToken() ? id.name() : "{" + id.name() + "}");
    }

    static RecordId recordId(String prefix, String id) {
        return new RecordId(id.substring(prefix.length()).replaceAll("[{}]", ""));
    }

    /** Applications with other prefixes may share the table, and another's may begin with this one. */
    boolean hasPrefix(String prefix) {
        return id.startsWith(prefix + "{") || id.equals(prefix + token);
    }

    @Override
    public String toString() {
        return "TableRow[" + state + "]";
    }
}
