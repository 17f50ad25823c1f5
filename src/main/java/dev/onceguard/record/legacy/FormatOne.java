package dev.onceguard.record.legacy;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.onceguard.record.Bytes;
import dev.onceguard.record.Forwarded;
import dev.onceguard.record.Keyring;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.OperationRecord.Hold;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.record.Payload;
import dev.onceguard.record.Sender;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import org.springframework.util.Assert;

/** Reads a record of format 1, in each store's layout. It throws an IllegalArgumentException for what is none. */
@RequiredArgsConstructor
final class FormatOne {
    private static final int SPENDER_LENGTH = 22;
    private static final byte SEALED = 'x';
    /** What stands behind a key: a gateway's note, plain or sealed, and then a sealed fingerprint. No key ends like either. */
    private static final Pattern FORWARDED = Pattern.compile("\u001f\\\\([fg])((?:[\\w-]{4})*+(?:[\\w-]{2,3})?)\\z");

    private static final Pattern SEALED_REQUEST = Pattern.compile("\u001f\\\\s([\\w-]{59})\\z");

    /** A record that is not done, as it is stored. The lease counts from now. */
    private record Owned(
            char state,
            Submission submission,
            String spender,
            UUID owner,
            int number,
            long startedAt,
            long lease,
            long retention,
            Slot.Token token) {}

    private final Keyring keys;

    OperationRecord record(RecordId id, Slot.Other slot) {
        return switch (slot.layout()) {
            case REDIS -> ofRedis(id, slot, ByteBuffer.wrap(slot.bytes()));
            case ROWS -> ofRows(id, slot, ByteBuffer.wrap(slot.bytes()));
            case SQL -> ofSql(id, slot);
        };
    }

    private OperationRecord ofRedis(RecordId id, Slot.Other slot, ByteBuffer in) {
        Assert.isTrue(in.get() == 1, "It is of another format");
        char state = (char) in.get();
        Digest request = Digest.read(in);
        byte[] spent = Bytes.take(in, id.isToken() || state != 'D' ? SPENDER_LENGTH : 0);
        String spender = id.isToken() ? new String(spent, US_ASCII) : "";
        if (state == 'D') {
            return done(id, request, spender, lastAnswer(in), slot.life());
        }
        UUID owner = Bytes.uuid(in);
        long lease = in.getLong() - slot.now();
        int number = in.getInt();
        long tokenLife = in.getLong();
        Slot.Token token = new Slot.Token(in.get() == 1 ? Submission.ANYONE : spender, tokenLife);
        long retention = in.getLong();
        long startedAt = in.getLong();
        Submission submission = exact(new Submission(id, utf8(in), utf8(in), utf8(in), request), Bytes.rest(in));
        return owned(
                new Owned(state, submission, spender, owner, number, startedAt, lease, retention, token), slot.life());
    }

    private static String utf8(ByteBuffer in) {
        return new String(Bytes.take(in, in.getInt()), UTF_8);
    }

    private static byte[] lastAnswer(ByteBuffer in) {
        byte[] answer = Bytes.take(in, in.getInt());
        Bytes.requireEnd(in);
        return answer;
    }

    private OperationRecord ofRows(RecordId id, Slot.Other slot, ByteBuffer in) {
        char state = (char) in.get();
        Digest request = Digest.read(in);
        String spender = Bytes.text(in);
        if (state == 'D') {
            return done(id, request, spender, lastAnswer(in), slot.life());
        }
        Owned run = new Owned(
                state,
                new Submission(new RecordId(Bytes.text(in)), Bytes.text(in), Bytes.text(in), Bytes.text(in), request),
                spender,
                Bytes.uuid(in),
                in.getInt(),
                in.getLong(),
                in.getLong() - slot.now(),
                in.getLong(),
                new Slot.Token(Bytes.text(in), in.getLong()));
        Bytes.requireEnd(in);
        return owned(run, slot.life());
    }

    private OperationRecord ofSql(RecordId id, Slot.Other slot) {
        Function<String, String> column = name -> {
            Assert.isTrue(slot.columns().containsKey(name), "It is damaged");
            return String.valueOf(slot.columns().get(name));
        };
        Assert.isTrue(column.apply("format").equals("1"), "It is of another format");
        char state = column.apply("state").charAt(0);
        Digest request = Digest.read(ByteBuffer.wrap(Base64.getUrlDecoder().decode(column.apply("request"))));
        if (state == 'D') {
            return done(id, request, column.apply("spender"), slot.bytes(), slot.life());
        }
        return owned(
                new Owned(
                        state,
                        exact(
                                new Submission(
                                        id,
                                        column.apply("business_type"),
                                        column.apply("business_key"),
                                        column.apply("caller"),
                                        request),
                                slot.bytes()),
                        column.apply("spender"),
                        UUID.fromString(column.apply("owner")),
                        Integer.parseInt(column.apply("attempt")),
                        Long.parseLong(column.apply("started_at")),
                        Long.parseLong(column.apply("lease_end")) - slot.now(),
                        Long.parseLong(column.apply("retention")),
                        new Slot.Token(column.apply("token_value"), Long.parseLong(column.apply("token_life")))),
                slot.life());
    }

    private static Submission exact(Submission plain, byte[] copy) {
        ExactText exact = ExactText.read(copy);
        return exact == null
                ? plain
                : new Submission(plain.id(), plain.type(), exact.key(), exact.caller(), plain.request());
    }

    /** A sealed answer begins with the fingerprint. */
    private OperationRecord done(RecordId id, Digest request, String spender, byte[] answer, long life) {
        // Work that returns nothing never reads its answer, so a damaged first byte must not pass for a plain one.
        if (answer.length == 0 || Integer.bitCount((answer[0] ^ SEALED) & 0xff) > 1) {
            return OperationRecord.done(id, request, Sender.NONE, life)
                    .spender(spender)
                    .answer(Payload.of(new Answer(answer)))
                    .build();
        }
        byte[] opened = answer[0] == SEALED ? keys.open(answer, 1, "answer " + id.name()) : null;
        if (opened == null) {
            return OperationRecord.unopened(id, life).withSpender(spender);
        }
        ByteBuffer in = ByteBuffer.wrap(opened);
        return OperationRecord.done(id, Digest.read(in), Sender.NONE, life)
                .spender(spender)
                .answer(Payload.of(new Answer(Bytes.rest(in))))
                .build();
    }

    private OperationRecord owned(Owned run, long life) {
        Assert.isTrue("RUS".indexOf(run.state()) >= 0, "It has an unknown state");
        Submission stored = run.submission();
        String name = stored.id().name();
        Matcher sealed = SEALED_REQUEST.matcher(stored.key());
        byte[] request = sealed.find()
                ? keys.open(decoded(sealed.group(1)), 0, "request " + name)
                : stored.request().bytes();
        Matcher noted = FORWARDED.matcher(sealed.replaceFirst(""));
        byte[] note = noted.find() ? decoded(noted.group(2)) : null;
        if (note != null && noted.group(1).equals("g")) {
            note = keys.open(note, 0, "forwarded " + name);
        }
        return OperationRecord.vacant(stored.id())
                .submission(stored.withKey(noted.replaceFirst(""))
                        .withRequest(request == null ? Digest.NONE : Digest.read(ByteBuffer.wrap(request))))
                .spender(run.spender())
                .startedAt(run.startedAt())
                .token(stored.id().isToken() ? run.token() : null)
                .forwarded(note == null ? null : Forwarded.read(new String(note, UTF_8)))
                .phase(request == null ? Phase.UNREADABLE : run.state() == 'S' ? Phase.SPENT : Phase.FORWARD)
                .hold(run.state() == 'R' ? Hold.RUNNING : run.state() == 'U' ? Hold.IN_DOUBT : Hold.FREE)
                .owner(run.owner())
                .leaseEnd(run.lease())
                .expiresAt(life)
                .keptUntil(life)
                .retention(run.retention())
                .tries(run.number())
                .build();
    }

    private static byte[] decoded(String text) {
        return Base64.getUrlDecoder().decode(text);
    }
}
