package dev.onceguard.store.swap;

import dev.onceguard.record.Submission;
import dev.onceguard.spi.Reading;
import dev.onceguard.spi.Row;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Bytes;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.RecordState;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.Slot;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * What one row says, and its bytes, which docs/formats.md lists. A swap covers one row, so the attempts that are barred are
 * kept in there too.
 *
 * @param bars for each such attempt, the milliseconds until its bar ends; oldest first
 */
record RowContent(Slot slot, Map<UUID, Long> bars) {
    private static final byte FORMAT = 1;
    private static final byte NOTHING = '-';
    private static final byte TOKEN = 'T';
    private static final byte VERSIONED = 'V';

    /** It bounds the row of a key that fails again and again. A late claim that gets by only leaves a run in doubt. */
    private static final int MOST_BARS = 64;

    RowContent with(Slot next) {
        return new RowContent(next, bars);
    }

    RowContent barring(UUID owner, Duration life) {
        Map<UUID, Long> all = new LinkedHashMap<>(bars);
        all.put(owner, life.toMillis());
        if (all.size() > MOST_BARS) {
            all.remove(all.keySet().iterator().next());
        }
        return new RowContent(slot, all);
    }

    static RowContent of(Reading reading) {
        Row row = reading.row();
        long now = reading.now().toEpochMilli();
        long life = row == null ? 0 : row.expiresAt().toEpochMilli() - now;
        if (row == null || life <= 0) {
            return new RowContent(Slot.EMPTY, Map.of());
        }
        try {
            ByteBuffer in = ByteBuffer.wrap(row.data());
            Assert.isTrue(in.get() == FORMAT, "It is of another format");
            Map<UUID, Long> bars = new LinkedHashMap<>();
            for (int count = in.get(); count > 0; count--) {
                bars.put(Bytes.uuid(in), in.getLong() - now);
            }
            bars.values().removeIf(left -> left <= 0);
            Slot slot = slot(in, now);
            Assert.isTrue(!in.hasRemaining(), "It is damaged");
            return new RowContent(slot.life() > 0 ? slot : Slot.EMPTY, bars);
        } catch (BufferUnderflowException | IllegalArgumentException e) {
            return new RowContent(new Slot.Unreadable(life), Map.of());
        }
    }

    private static Slot slot(ByteBuffer in, long now) {
        long life = in.getLong() - now;
        byte kind = in.get();
        if (kind == NOTHING) {
            return Slot.EMPTY;
        }
        if (kind == TOKEN) {
            return new Slot.Token(Bytes.text(in), life);
        }
        if (kind == VERSIONED) {
            return Bytes.versioned(in, now, life);
        }
        RecordState state = RecordState.of((char) kind);
        Digest request = Digest.read(in);
        String spender = Bytes.text(in);
        if (state == RecordState.DONE) {
            return new Slot.Done(request, spender, new Answer(Bytes.take(in, in.getInt())), life);
        }
        Submission submission =
                new Submission(new RecordId(Bytes.text(in)), Bytes.text(in), Bytes.text(in), Bytes.text(in), request);
        var attempt = new RecordView.Attempted(submission, Bytes.uuid(in), in.getInt(), in.getLong());
        return new Slot.Owned(
                state,
                attempt,
                spender,
                in.getLong() - now,
                life,
                in.getLong(),
                new Slot.Token(Bytes.text(in), in.getLong()));
    }

    /** Returns null if there is nothing to keep. */
    @SneakyThrows(IOException.class)
    @Nullable
    Row toRow(String version, Instant readAt) {
        long life = bars.values().stream().reduce(slot.life(), Math::max);
        if (life <= 0) {
            return null;
        }
        long now = readAt.toEpochMilli();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(
                slot instanceof Slot.Done done ? 128 + done.answer().bytes().length : 256);
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeByte(FORMAT);
        out.writeByte(bars.size());
        for (Map.Entry<UUID, Long> bar : bars.entrySet()) {
            out.write(Bytes.of(bar.getKey()));
            out.writeLong(now + bar.getValue());
        }
        out.writeLong(now + slot.life());
        writeSlot(out, now);
        boolean open = (slot instanceof Slot.Owned run && run.state() != RecordState.SPENT)
                || (slot instanceof Slot.Versioned versioned && versioned.state() != RecordState.DONE);
        return new Row(
                version,
                bytes.toByteArray(),
                Instant.ofEpochMilli(now + life),
                open,
                slot instanceof Slot.Versioned journal && journal.isScheduled()
                        ? Instant.ofEpochMilli(now + journal.dueIn())
                        : null);
    }

    private void writeSlot(DataOutputStream out, long now) throws IOException {
        if (slot instanceof Slot.Token token) {
            out.writeByte(TOKEN);
            Bytes.writeTexts(out, token.value());
        } else if (slot instanceof Slot.Done done) {
            out.writeByte(RecordState.DONE.letter());
            out.write(done.request().bytes());
            Bytes.writeTexts(out, done.spender());
            out.writeInt(done.answer().bytes().length);
            out.write(done.answer().bytes());
        } else if (slot instanceof Slot.Versioned versioned) {
            out.writeByte(VERSIONED);
            out.write(Bytes.of(versioned, now));
        } else if (slot instanceof Slot.Owned run) {
            Submission submission = run.attempt().submission();
            out.writeByte(run.state().letter());
            out.write(run.request().bytes());
            Bytes.writeTexts(
                    out,
                    run.spender(),
                    submission.id().name(),
                    submission.type(),
                    submission.key(),
                    submission.caller());
            out.write(Bytes.of(run.owner()));
            out.writeInt(run.attempt().number());
            out.writeLong(run.attempt().startedAt());
            out.writeLong(now + run.lease());
            out.writeLong(run.retention());
            Bytes.writeTexts(out, run.refund().value());
            out.writeLong(run.refund().life());
        } else {
            out.writeByte(NOTHING);
        }
    }
}
