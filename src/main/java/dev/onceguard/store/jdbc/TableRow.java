package dev.onceguard.store.jdbc;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.record.Claim;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.ExactText;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.Slot;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Base64;
import java.util.HexFormat;
import java.util.UUID;
import lombok.Builder;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * A row of the table. Its times count from now: from when it was read, or when it will be written.
 *
 * @param state a {@link RecordState}'s letter, or one of the constants here
 * @param request in format 2, the version
 * @param retention in format 2, the pause
 * @param startedAt in format 2, how long ago that was
 * @param tokenValue a token's value, which its record keeps in order to put it back
 * @param storedExpiry the column as it was read, which a write compares to see that nothing has changed
 */
@Builder(toBuilder = true)
record TableRow(
        String id,
        int format,
        char state,
        @Nullable UUID owner,
        @Nullable String request,
        @Nullable String spender,
        int attempt,
        long leaseLeft,
        long lifeLeft,
        @Nullable String tokenValue,
        long tokenLife,
        long retention,
        long startedAt,
        @Nullable String type,
        @Nullable String key,
        @Nullable String caller,
        @Nullable Answer answer,
        long storedExpiry,
        @Nullable String storedLiveOwner) {
    static final int VERSIONED = 2;

    private static final int FORMAT = 1;
    private static final char TOKEN = 'T';
    private static final char MARKER = 'M';
    private static final char HEARTBEAT = 'H';

    /** The slot is a token or a record. */
    static TableRow of(String id, RecordId name, Slot slot) {
        if (slot instanceof Slot.Versioned versioned) {
            return plain(id, versioned.state().letter(), versioned.life())
                    .format(VERSIONED)
                    .owner(versioned.state() == RecordState.DONE ? null : versioned.owner())
                    .request(HexFormat.of().toHexDigits(versioned.version()))
                    .leaseLeft(versioned.lease())
                    .retention(versioned.pause())
                    .startedAt(versioned.age())
                    .key(name.isToken() ? name.name() : null)
                    .answer(versioned.body())
                    .build();
        }
        if (slot instanceof Slot.Token token) {
            return plain(id, TOKEN, token.life()).tokenValue(token.value()).build();
        }
        if (slot instanceof Slot.Done done) {
            return plain(id, RecordState.DONE.letter(), done.life())
                    .request(done.request().text())
                    .spender(done.spender())
                    .answer(done.answer())
                    .build();
        }
        Slot.Owned run = (Slot.Owned) slot;
        Submission submission = run.attempt().submission();
        return plain(id, run.state().letter(), run.life())
                .owner(run.owner())
                .request(run.request().text())
                .spender(run.spender())
                .attempt(run.attempt().number())
                .leaseLeft(run.lease())
                .tokenValue(run.refund().value())
                .tokenLife(run.refund().life())
                .retention(run.retention())
                .startedAt(run.attempt().startedAt())
                .type(submission.type())
                .key(submission.key())
                .caller(submission.caller())
                .build();
    }

    static TableRow read(ResultSet found) throws SQLException {
        String owner = found.getString("owner");
        char state = found.getString("state").charAt(0);
        byte[] answer = found.getBytes("answer");
        int format = found.getInt("format");
        boolean hasAnswer = state == RecordState.DONE.letter() || format == VERSIONED;
        ExactText exact = hasAnswer ? null : ExactText.read(answer);
        return new TableRow(
                found.getString("id"),
                format,
                state,
                owner == null ? null : UUID.fromString(owner),
                found.getString("request"),
                found.getString("spender"),
                found.getInt("attempt"),
                found.getLong("lease_left"),
                found.getLong("life_left"),
                found.getString("token_value"),
                found.getLong("token_life"),
                found.getLong("retention"),
                found.getLong(format == VERSIONED ? "age" : "started_at"),
                found.getString("business_type"),
                exact == null ? found.getString("business_key") : exact.key(),
                exact == null ? found.getString("caller") : exact.caller(),
                hasAnswer && answer != null ? new Answer(answer) : null,
                found.getLong("expires_at"),
                found.getString("live_owner"));
    }

    /** A renewed lease has a row of its own: a write to the record would break the work's transaction on it. */
    static TableRow heartbeat(Claim claim, long life) {
        return plain("~" + claim.owner(), HEARTBEAT, life)
                .leaseLeft(claim.lease().toMillis())
                .build();
    }

    static TableRow marker(UUID owner, Duration life) {
        return plain(markerId(owner), MARKER, life.toMillis()).owner(owner).build();
    }

    static String markerId(UUID owner) {
        return "!" + owner;
    }

    private static TableRowBuilder plain(String id, char state, long life) {
        return builder().id(id).format(FORMAT).state(state).lifeLeft(life);
    }

    /** The name of this row's record. A key's is in braces, and a token's record has the token as its key. */
    RecordId recordId() {
        if (id.endsWith("}")) {
            return new RecordId(id.substring(id.indexOf('{') + 1, id.length() - 1));
        }
        // A sealed fingerprint may follow the token, behind a control character.
        return new RecordId(String.valueOf(key).split("\\p{Cc}", 2)[0]);
    }

    boolean isScheduled() {
        return format == VERSIONED && retention != Slot.Versioned.NEVER;
    }

    boolean isLive() {
        return lifeLeft > 0;
    }

    /**
     * Unique in the table, so the database itself keeps an attempt's claim and its marker apart. A run in doubt has one
     * that no marker can collide with, so that the same small index finds it.
     */
    @Nullable
    String liveOwner() {
        if (owner == null) {
            return null;
        }
        return state == RecordState.IN_DOUBT.letter() ? owner.toString().replace('-', 'u') : owner.toString();
    }

    static Slot slot(@Nullable TableRow row, RecordId name) {
        if (row == null || !row.isLive()) {
            return Slot.EMPTY;
        }
        try {
            return row.slot(name);
        } catch (IllegalArgumentException | BufferUnderflowException e) {
            return new Slot.Unreadable(row.lifeLeft);
        }
    }

    private Slot slot(RecordId name) {
        if (format == VERSIONED) {
            return new Slot.Versioned(
                    RecordState.of(state),
                    requireNonNullElse(owner, Slot.Versioned.NOBODY),
                    HexFormat.fromHexDigitsToLong(present(request)),
                    startedAt,
                    leaseLeft,
                    retention,
                    lifeLeft,
                    requireNonNullElse(answer, Answer.NONE));
        }
        Assert.isTrue(format == FORMAT, "It is of another format");
        if (state == TOKEN) {
            return new Slot.Token(present(tokenValue), lifeLeft);
        }
        RecordState known = RecordState.of(state);
        Digest digest = Digest.read(ByteBuffer.wrap(Base64.getUrlDecoder().decode(present(request))));
        if (known == RecordState.DONE) {
            return new Slot.Done(digest, present(spender), requireNonNullElse(answer, Answer.NONE), lifeLeft);
        }
        Submission submission = new Submission(name, present(type), present(key), present(caller), digest);
        return new Slot.Owned(
                known,
                new RecordView.Attempted(submission, present(owner), attempt, startedAt),
                present(spender),
                leaseLeft,
                lifeLeft,
                retention,
                new Slot.Token(present(tokenValue), tokenLife));
    }

    private static <T> T present(@Nullable T column) {
        if (column == null) {
            throw new IllegalArgumentException("It is damaged");
        }
        return column;
    }
}
