package dev.onceguard.record;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.onceguard.record.OperationRecord.Hold;
import dev.onceguard.record.OperationRecord.Mark;
import dev.onceguard.record.OperationRecord.OperationRecordBuilder;
import dev.onceguard.record.OperationRecord.Phase;
import dev.onceguard.store.Answer;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Turns a record into the slot that holds it, and back. This is format 3, which docs/formats.md lists. */
@RequiredArgsConstructor
public final class RecordFormat {
    private final Envelopes envelopes;

    /** Whether all that is left of it is its answer, which then stands in its row however large it is. */
    static boolean isFinal(OperationRecord record, long now) {
        return record.phase() == Phase.DONE
                && record.notices().isEmpty()
                && RecordState.of(record, now) == RecordState.DONE
                && (record.barUntil() <= record.expiresAt() || !record.spender().isEmpty());
    }

    Slot slot(RecordId id, OperationRecord record, long version, long now) {
        long life = Math.max(1, record.expiresAt() - now);
        if (record.phase() == Phase.FREE
                && record.round() == 1
                && !record.is(Mark.RESIDUE)
                && record.barUntil() <= now) {
            Slot.Token token = record.token();
            return token == null ? Slot.EMPTY : new Slot.Token(token.value(), life);
        }
        String name = id.opaque();
        if (isFinal(record, now)) {
            return Slot.Row.ofFinal(
                    version,
                    life,
                    envelopes.wrap(
                            "done " + name,
                            Bytes.of(out -> {
                                writeRequest(out, record.submission());
                                out.writeByte(record.spender().length());
                                out.writeBytes(record.spender());
                            }),
                            record.answer().bytes().bytes()));
        }
        boolean running = record.hold() == Hold.RUNNING;
        long barred = Math.max(0, record.barUntil() - now - life);
        byte[][] heading = Envelopes.plain("heading " + name, Bytes.of(out -> writeHeading(out, record)));
        // A renewal changes the row's life and not its body, so a running record is simply kept for as long as its bar.
        byte[][] rest = envelopes.wrap("record " + name, Bytes.of(out -> write(out, record, running ? 0 : barred)));
        List<byte[]> parts = new ArrayList<>();
        parts.add(ByteBuffer.allocate(Integer.BYTES)
                .putInt(Stream.of(heading).mapToInt(part -> part.length).sum())
                .array());
        Collections.addAll(parts, heading);
        Collections.addAll(parts, rest);
        return new Slot.Row(
                Slot.Row.FORMAT,
                running
                        ? Slot.Kind.RUNNING
                        : RecordState.of(record, now).isListed
                                        || !record.notices().isEmpty()
                                ? Slot.Kind.LISTED
                                : Slot.Kind.CLOSED,
                record.owner(),
                version,
                now,
                record.leaseEnd() - now,
                Schedule.pauseOfRow(record),
                life + barred,
                parts);
    }

    /** Whose it is. That is never sealed, so that an instance without the key can still list it. */
    private static void writeHeading(DataOutputStream out, OperationRecord record) throws IOException {
        Submission first = record.submission();
        out.writeBoolean(first.id().isToken());
        Bytes.writeTexts(out, first.type(), first.id().isToken() ? first.id().name() : first.key(), first.caller());
        out.writeLong(record.startedAt());
    }

    private static void writeRequest(DataOutputStream out, Submission submission) throws IOException {
        out.write(submission.request().bytes());
        submission.sender().write(out);
    }

    /** Leaves out what its row has beside the body. The row outlasts the record by so many milliseconds. */
    private static void write(DataOutputStream out, OperationRecord record, long outlasted) throws IOException {
        out.writeLong(outlasted);
        out.writeLong(record.barUntil());
        writeRequest(out, record.submission());
        Bytes.write(out, record.phase());
        Bytes.write(out, record.hold());
        Bytes.write(out, record.marks());
        out.writeInt(record.round());
        out.writeInt(record.tries());
        for (long time : new long[] {
            record.began(),
            record.retention(),
            record.keptUntil(),
            record.pagesUntil(),
            record.answerUntil(),
            record.noticesDue(),
            record.lag()
        }) {
            out.writeLong(time);
        }
        Slot.Token token = record.token();
        Forwarded forwarded = record.forwarded();
        Bytes.writeTexts(
                out, record.failure(), forwarded == null ? "" : forwarded.text(), token == null ? "" : token.value());
        out.writeLong(token == null ? 0 : token.life());
        NoticeFormat.write(out, record.reason(), record.notices());
        record.history().write(out);
        StepFormat.write(out, record.answer());
        StepFormat.write(out, record.plan());
        StepFormat.write(out, record.entries());
    }

    /** Its pages of entries are yet to be read. */
    OperationRecord record(RecordId id, Slot.Row row) {
        String name = id.opaque();
        ByteBuffer body = ByteBuffer.wrap(row.body());
        if (row.kind() == Slot.Kind.FINAL) {
            // Whatever has become of its body, its row says that it is done.
            OperationRecord done =
                    Bytes.unlessDamaged(() -> done(id, row.life(), envelopes.open("done " + name, row.body())));
            return done != null ? done : OperationRecord.unopened(id, row.life());
        }
        OperationRecord headed = Bytes.unlessDamaged(
                () -> headed(id, row, envelopes.open("heading " + name, Bytes.take(body, body.getInt()))));
        if (headed == null) {
            return unreadable(id, row).build();
        }
        OperationRecord whole =
                Bytes.unlessDamaged(() -> whole(headed, row, envelopes.open("record " + name, Bytes.rest(body))));
        return whole != null ? whole : headed;
    }

    private static @Nullable OperationRecord done(RecordId id, long life, @Nullable ByteBuffer in) {
        return in == null
                ? null
                : OperationRecord.done(id, Digest.read(in), Sender.read(in), life)
                        .spender(new String(Bytes.take(in, in.get()), US_ASCII))
                        .answer(Payload.of(new Answer(Bytes.rest(in))))
                        .build();
    }

    /** All that a slot says by itself. */
    public static OperationRecordBuilder unreadable(RecordId id, Slot slot) {
        OperationRecordBuilder record = OperationRecord.vacant(id)
                .phase(Phase.UNREADABLE)
                .expiresAt(slot.life())
                .retention(slot.life());
        return slot instanceof Slot.Row row
                ? record.owner(row.owner())
                        .hold(row.kind() == Slot.Kind.RUNNING ? Hold.RUNNING : Hold.FREE)
                        .leaseEnd(row.age() + row.lease())
                        .expiresAt(row.age() + row.life())
                : record;
    }

    /** What a row and its heading say, which is unreadable so far. */
    public static @Nullable OperationRecord headed(RecordId id, Slot.Row row, @Nullable ByteBuffer in) {
        if (in == null) {
            return null;
        }
        boolean token = in.get() != 0;
        String type = Bytes.text(in);
        String key = Bytes.text(in);
        Submission first = new Submission(token ? new RecordId(key) : id, type, key, Bytes.text(in), Digest.NONE);
        return unreadable(id, row)
                .submission(first)
                .spender(token ? first.spender() : "")
                .startedAt(in.getLong())
                .build();
    }

    private static @Nullable OperationRecord whole(OperationRecord headed, Slot.Row row, @Nullable ByteBuffer in) {
        if (in == null) {
            return null;
        }
        long expiresAt = headed.expiresAt() - in.getLong();
        long barUntil = in.getLong();
        if (expiresAt <= row.age()) {
            return OperationRecord.vacant(headed.submission().id())
                    .barUntil(barUntil)
                    .build();
        }
        OperationRecordBuilder record = headed.toBuilder()
                .expiresAt(expiresAt)
                .barUntil(barUntil)
                .submission(headed.submission().withRequest(Digest.read(in)).withSender(Sender.read(in)))
                .phase(Bytes.constant(in, Phase.values()))
                .hold(Bytes.constant(in, Hold.values()))
                .marks(Bytes.marks(in, Mark.values()))
                .round(in.getInt())
                .tries(in.getInt())
                .began(in.getLong())
                .retention(in.getLong())
                .keptUntil(in.getLong())
                .pagesUntil(in.getLong())
                .answerUntil(in.getLong())
                .noticesDue(in.getLong())
                .lag(in.getLong())
                .failure(Bytes.text(in))
                .forwarded(Forwarded.read(Bytes.text(in)));
        Slot.Token token = new Slot.Token(Bytes.text(in), in.getLong());
        return record.token(token.value().isEmpty() ? null : token)
                .reason(NoticeFormat.reason(in))
                .notices(NoticeFormat.events(in, headed.submission()))
                .history(History.read(in))
                .answer(StepFormat.payload(in))
                .plan(StepFormat.plan(in))
                .entries(StepFormat.entries(in))
                .build();
    }
}
