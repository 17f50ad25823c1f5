package dev.onceguard.record;

import dev.onceguard.store.Answer;
import dev.onceguard.store.Bytes;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Slot;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** The bytes of a journal and of a page, which docs/formats.md lists. A reader throws if they are not as a writer left them. */
@SuppressWarnings("EnumOrdinal") // Each enum says that its order is stored, and fixtures hold it to that.
public final class JournalFormat {
    /** Whose operation it is. It is never sealed, so that an instance without the key can still list it. */
    public record Heading(Submission submission, long startedAt) {}

    /** Entries, and the pages that hold older ones. A journal names its last page, and a page names all before it. */
    public record Part(List<UUID> earlier, Map<String, StepEntry> entries) {}

    /** A journal with only its recent entries. */
    public record Head(Journal journal, List<UUID> lastPage) {}

    private interface Writer {
        void write(DataOutputStream out) throws IOException;
    }

    private JournalFormat() {}

    public static byte[] write(Heading heading) {
        Submission first = heading.submission();
        return bytes(out -> {
            out.writeBoolean(first.id().isToken());
            Bytes.writeTexts(out, first.type(), first.key(), first.caller());
            out.writeLong(heading.startedAt());
        });
    }

    /** Its fingerprint is unknown. */
    public static Heading heading(ByteBuffer in) {
        boolean token = in.get() != 0;
        String type = Bytes.text(in);
        String key = Bytes.text(in);
        String caller = Bytes.text(in);
        return whole(
                in,
                new Heading(
                        new Submission(
                                token ? new RecordId(key) : RecordId.ofKey(type, caller, key),
                                type,
                                key,
                                caller,
                                Digest.UNKNOWN),
                        in.getLong()));
    }

    /** Leaves out its heading, and what the store keeps by itself. */
    public static byte[] write(Journal journal) {
        return bytes(out -> {
            out.write(journal.submission().request().bytes());
            out.writeByte(journal.phase().ordinal());
            out.writeByte(journal.hold().ordinal());
            write(out, journal.marks());
            out.writeInt(journal.round());
            out.writeInt(journal.tries());
            out.writeLong(journal.retention());
            out.writeLong(journal.keptUntil());
            out.writeLong(journal.pagesUntil());
            Bytes.writeTexts(out, journal.failure(), journal.refund().value());
            out.writeLong(journal.refund().life());
            write(out, journal.answer());
            out.writeLong(journal.answerUntil());
            write(out, journal.plan());
            List<EntryLog.Page> pages = journal.entries().pages();
            write(
                    out,
                    new Part(
                            pages.isEmpty()
                                    ? List.of()
                                    : List.of(pages.get(pages.size() - 1).id()),
                            journal.entries().recent()));
        });
    }

    public static Head journal(ByteBuffer in, Heading heading, Slot.Versioned slot) {
        Journal.JournalBuilder journal = Journal.builder()
                .startedAt(heading.startedAt())
                .owner(slot.owner())
                .leaseEnd(slot.age() + slot.lease())
                .expiresAt(slot.age() + slot.life())
                .submission(heading.submission().withRequest(Digest.read(in)))
                .phase(constant(in, Journal.Phase.values()))
                .hold(constant(in, Journal.Hold.values()))
                .marks(marks(in, Journal.Mark.values()))
                .round(in.getInt())
                .tries(in.getInt())
                .retention(in.getLong())
                .keptUntil(in.getLong())
                .pagesUntil(in.getLong())
                .failure(Bytes.text(in))
                .refund(new Slot.Token(Bytes.text(in), in.getLong()))
                .answer(payload(in))
                .answerUntil(in.getLong())
                .plan(in.get() == 0 ? null : new Journal.Plan(Bytes.text(in), payload(in), in.getLong(), in.getInt()));
        Part recent = part(in);
        return new Head(
                journal.entries(new EntryLog(List.of(), recent.entries())).build(), recent.earlier());
    }

    public static byte[] write(Part page) {
        return bytes(out -> write(out, page));
    }

    public static Part part(ByteBuffer in) {
        List<UUID> earlier = new ArrayList<>();
        for (int count = in.getInt(); count > 0; count--) {
            earlier.add(Bytes.uuid(in));
        }
        Map<String, StepEntry> entries = new LinkedHashMap<>();
        for (int count = in.getInt(); count > 0; count--) {
            StepEntry entry = new StepEntry(
                    Bytes.text(in),
                    constant(in, StepEntry.State.values()),
                    marks(in, StepEntry.Mark.values()),
                    in.getInt(),
                    Bytes.uuid(in),
                    in.getLong(),
                    in.getLong(),
                    payload(in));
            entries.put(entry.name(), entry);
        }
        return whole(in, new Part(earlier, entries));
    }

    private static void write(DataOutputStream out, Part part) throws IOException {
        out.writeInt(part.earlier().size());
        for (UUID page : part.earlier()) {
            out.write(Bytes.of(page));
        }
        out.writeInt(part.entries().size());
        for (StepEntry entry : part.entries().values()) {
            Bytes.writeTexts(out, entry.name());
            out.writeByte(entry.state().ordinal());
            write(out, entry.marks());
            out.writeInt(entry.calls());
            out.write(Bytes.of(entry.caller()));
            out.writeLong(entry.beganAt());
            out.writeLong(entry.endedAt());
            write(out, entry.result());
        }
    }

    private static void write(DataOutputStream out, Journal.@Nullable Plan plan) throws IOException {
        out.writeBoolean(plan != null);
        if (plan != null) {
            Bytes.writeTexts(out, plan.method());
            write(out, plan.arguments());
            out.writeLong(plan.deadline());
            out.writeInt(plan.tries());
        }
    }

    private static void write(DataOutputStream out, Payload payload) throws IOException {
        UUID page = payload.page();
        out.writeInt(page == null ? payload.bytes().bytes().length : -1);
        out.write(page == null ? payload.bytes().bytes() : Bytes.of(page));
    }

    private static Payload payload(ByteBuffer in) {
        int length = in.getInt();
        return length == -1 ? new Payload(Answer.NONE, Bytes.uuid(in)) : Payload.of(new Answer(Bytes.take(in, length)));
    }

    private static void write(DataOutputStream out, Set<? extends Enum<?>> marks) throws IOException {
        int bits = 0;
        for (Enum<?> mark : marks) {
            bits |= 1 << mark.ordinal();
        }
        out.writeShort(bits);
    }

    /** A mark that a later release has added may change what is safe, so it makes the journal unreadable. */
    private static <T extends Enum<T>> Set<T> marks(ByteBuffer in, T[] all) {
        int bits = in.getChar();
        Assert.isTrue(bits >> all.length == 0, "It has an unknown mark");
        return Stream.of(all).filter(mark -> (bits >> mark.ordinal() & 1) == 1).collect(Collectors.toUnmodifiableSet());
    }

    private static <T> T constant(ByteBuffer in, T[] all) {
        int index = Byte.toUnsignedInt(in.get());
        Assert.isTrue(index < all.length, "It has an unknown state");
        return all[index];
    }

    private static <T> T whole(ByteBuffer in, T read) {
        Assert.isTrue(!in.hasRemaining(), "It is damaged");
        return read;
    }

    @SneakyThrows(IOException.class)
    private static byte[] bytes(Writer writer) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(512);
        writer.write(new DataOutputStream(bytes));
        return bytes.toByteArray();
    }
}
