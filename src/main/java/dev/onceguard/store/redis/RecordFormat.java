package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.record.Submission;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Bytes;
import dev.onceguard.store.Digest;
import dev.onceguard.store.ExactText;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.Slot;
import dev.onceguard.store.Store;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.OptionalLong;
import java.util.UUID;
import org.springframework.util.Assert;

/** A record as one Redis string. The scripts share these offsets, which docs/formats.md lists. */
final class RecordFormat {
    private static final byte VERSION = 1;
    private static final byte VERSIONED = 2;
    private static final int SPENDER_LENGTH = 22;

    private RecordFormat() {}

    /** The time is Redis's. A claim's script fills in the lease's end, the number and the token's refund by itself. */
    static byte[] owned(Slot.Owned run, long now) {
        Submission submission = run.attempt().submission();
        byte[] type = submission.type().getBytes(UTF_8);
        byte[] key = submission.key().getBytes(UTF_8);
        byte[] caller = submission.caller().getBytes(UTF_8);
        byte[] exact = requireNonNullElse(ExactText.write(submission.key(), submission.caller()), new byte[0]);
        return ByteBuffer.allocate(105 + type.length + key.length + caller.length + exact.length)
                .put(VERSION)
                .put((byte) run.state().letter())
                .put(run.request().bytes())
                .put(Arrays.copyOf(run.spender().getBytes(US_ASCII), SPENDER_LENGTH))
                .put(Bytes.of(run.owner()))
                .putLong(now + run.lease())
                .putInt(run.attempt().number())
                .putLong(run.refund().life())
                .put((byte) (run.refund().value().equals(Store.ANYONE) ? 1 : 0))
                .putLong(run.retention())
                .putLong(run.attempt().startedAt())
                .putInt(type.length)
                .put(type)
                .putInt(key.length)
                .put(key)
                .putInt(caller.length)
                .put(caller)
                .put(exact)
                .array();
    }

    /** A done record up to its answer, which the completion's script appends so that it need not be copied here. */
    static byte[] doneHead(Digest request, String spender, Answer answer) {
        return ByteBuffer.allocate(22 + spender.length())
                .put(VERSION)
                .put((byte) RecordState.DONE.letter())
                .put(request.bytes())
                .put(spender.getBytes(US_ASCII))
                .putInt(answer.bytes().length)
                .array();
    }

    /** The slot is a record. A swap's script stamps one of format 2 with the time. */
    static byte[] write(Slot slot, long now) {
        if (slot instanceof Slot.Versioned versioned) {
            byte[] rest = Bytes.of(versioned, 0);
            return ByteBuffer.allocate(1 + rest.length).put(VERSIONED).put(rest).array();
        }
        return slot instanceof Slot.Owned run ? owned(run, now) : done((Slot.Done) slot);
    }

    /** The first bytes of a record, as far as they say whose it is. With the time of its reading, they cover its lease too. */
    static byte[] head(Slot slot, OptionalLong readAt) {
        if (slot instanceof Slot.Versioned versioned) {
            return Arrays.copyOf(write(versioned.withBody(Answer.NONE), 0), 26);
        }
        if (slot instanceof Slot.Owned run) {
            return Arrays.copyOf(owned(run, readAt.orElse(0)), readAt.isPresent() ? 68 : 56);
        }
        return slot instanceof Slot.Done done ? doneHead(done.request(), done.spender(), done.answer()) : new byte[0];
    }

    private static byte[] done(Slot.Done done) {
        byte[] head = doneHead(done.request(), done.spender(), done.answer());
        return ByteBuffer.allocate(head.length + done.answer().bytes().length)
                .put(head)
                .put(done.answer().bytes())
                .array();
    }

    static Slot read(RecordId id, ByteBuffer record, long now, long life) {
        try {
            byte format = record.get();
            if (format == VERSIONED) {
                return Bytes.versioned(record, now, life);
            }
            Assert.isTrue(format == VERSION, "It is of another format");
            RecordState state = RecordState.of((char) record.get());
            Digest request = Digest.read(record);
            byte[] spenderBytes = Bytes.take(record, id.isToken() || state != RecordState.DONE ? SPENDER_LENGTH : 0);
            String spender = id.isToken() ? new String(spenderBytes, US_ASCII) : "";
            if (state == RecordState.DONE) {
                Answer answer = new Answer(Bytes.take(record, record.getInt()));
                Assert.isTrue(!record.hasRemaining(), "It is damaged");
                return new Slot.Done(request, spender, answer, life);
            }
            UUID owner = new UUID(record.getLong(), record.getLong());
            long lease = record.getLong() - now;
            int number = record.getInt();
            long tokenLife = record.getLong();
            Slot.Token refund = new Slot.Token(record.get() == 1 ? Store.ANYONE : spender, tokenLife);
            long retention = record.getLong();
            long startedAt = record.getLong();
            String type = text(record);
            ExactText plain = new ExactText(text(record), text(record));
            ExactText exact = requireNonNullElse(ExactText.read(Bytes.take(record, record.remaining())), plain);
            var attempt = new RecordView.Attempted(
                    new Submission(id, type, exact.key(), exact.caller(), request), owner, number, startedAt);
            return new Slot.Owned(state, attempt, spender, lease, life, retention, refund);
        } catch (BufferUnderflowException | IllegalArgumentException e) {
            return new Slot.Unreadable(life);
        }
    }

    /** A record without an owner, of which only the format and the state were sent. It says nothing of its request or its answer. */
    static Slot withheld(ByteBuffer head, long life) {
        return head.get() == VERSION && head.get() == RecordState.DONE.letter()
                ? new Slot.Done(Digest.UNKNOWN, "", Answer.NONE, life)
                : new Slot.Unreadable(life);
    }

    private static String text(ByteBuffer record) {
        return new String(Bytes.take(record, record.getInt()), UTF_8);
    }
}
