package dev.onceguard.run;

import static java.util.Objects.requireNonNull;

import dev.onceguard.RefusalCode;
import dev.onceguard.record.Forwarded;
import dev.onceguard.record.Keyring;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Answer;
import dev.onceguard.store.ClaimResult;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordView;
import dev.onceguard.store.Slot;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * Keeps a record's answer and fingerprint from whoever can read the store. The forms are stored, and docs/formats.md lists them.
 *
 * <p>A sealed record's own fingerprint field says "matches any", and the real one is sealed: with the answer once the run is
 * done, and behind the key before that. So an instance that lacks the encryption key finds nothing that differs, and never
 * says {@code key_reused}.
 */
@CommonsLog
@RequiredArgsConstructor
public final class Sealing {
    /** The first byte of a sealed answer. No change of one bit makes it that of a plain answer. */
    private static final byte[] SEALED = {'x'};

    /** No key ends like this: a client's has no control character, and a computed one has no such escape. */
    private static final Pattern SEALED_REQUEST = Pattern.compile("\u001f\\\\s([\\w-]{59})\\z");

    private static final String BEFORE_REQUEST = "\u001f\\s";
    /** It stands before a sealed request, which version 0.2.0 looks for at the very end. */
    private static final Pattern FORWARDED = Pattern.compile("\u001f\\\\([fg])((?:[\\w-]{4})*+(?:[\\w-]{2,3})?)\\z");

    private static final int DIGEST_BYTES = 16;

    private final Keyring keys;
    private final AtomicBoolean warned = new AtomicBoolean();

    public Keyring keys() {
        return keys;
    }

    boolean hasKeys() {
        return !keys.isEmpty();
    }

    /** The submission as its record holds it. */
    Submission conceal(Submission submission, @Nullable Forwarded forwarded) {
        return conceal(forwarded == null ? submission : noted(submission, forwarded));
    }

    private Submission noted(Submission submission, Forwarded forwarded) {
        byte[] note = keys.seals()
                ? keys.seal(new byte[0], "forwarded " + submission.id().name(), forwarded.bytes())
                : forwarded.bytes();
        return submission.withKey(submission.key()
                + (keys.seals() ? "\u001f\\g" : "\u001f\\f")
                + Base64.getUrlEncoder().withoutPadding().encodeToString(note));
    }

    private Submission conceal(Submission submission) {
        if (!keys.seals() || submission.request().equals(Digest.NONE)) {
            return submission;
        }
        byte[] sealed = keys.seal(
                new byte[0],
                "request " + submission.id().name(),
                submission.request().bytes());
        return submission
                .withKey(submission.key()
                        + BEFORE_REQUEST
                        + Base64.getUrlEncoder().withoutPadding().encodeToString(sealed))
                .withRequest(Digest.NONE);
    }

    /** Undoes {@link #conceal}. A fingerprint that cannot be opened becomes {@link Digest#UNKNOWN}. */
    public RecordView reveal(RecordView record) {
        RecordView opened = revealRequest(record);
        RecordView.Attempted run = opened.run();
        Matcher noted = FORWARDED.matcher(run == null ? "" : run.submission().key());
        if (run == null || !noted.find()) {
            return opened;
        }
        byte[] stored = Base64.getUrlDecoder().decode(noted.group(2));
        byte[] note = noted.group(1).equals("f")
                ? stored
                : open(stored, 0, "forwarded " + record.id().name());
        return opened.withRun(run.withSubmission(run.submission().withKey(noted.replaceFirst(""))))
                .withForwarded(note == null ? null : Forwarded.read(note));
    }

    private RecordView revealRequest(RecordView record) {
        RecordView.Attempted run = record.run();
        Matcher sealed =
                SEALED_REQUEST.matcher(run == null ? "" : run.submission().key());
        if (run == null || !sealed.find()) {
            return record;
        }
        byte[] request = open(
                Base64.getUrlDecoder().decode(sealed.group(1)),
                0,
                "request " + record.id().name());
        return record.withRun(run.withSubmission(run.submission()
                .withKey(sealed.replaceFirst(""))
                .withRequest(request == null ? Digest.UNKNOWN : Digest.read(ByteBuffer.wrap(request)))));
    }

    /** Each call gives other bytes, so a completion that may be sent again must keep the first. */
    Answer seal(Submission submission, Answer answer) {
        return keys.seals() ? sealed(submission, answer) : answer;
    }

    /** The done record of a submission whose answer is plain. */
    public Slot.Done done(Submission submission, Answer answer, long life) {
        return new Slot.Done(
                keys.seals() ? Digest.NONE : submission.request(),
                submission.spender(),
                seal(submission, answer),
                life);
    }

    /**
     * The answer that settles a run, given its record as the store has it. A sealed record stays sealed even where sealing is
     * off, because its answer is the only place left for its fingerprint.
     */
    Answer settling(RecordView record, Answer answer) {
        Submission stored = requireNonNull(record.run()).submission();
        Submission first = requireNonNull(reveal(record).run()).submission();
        if (first.request().equals(Digest.UNKNOWN)) {
            Assert.isTrue(
                    !answer.isPresent(),
                    "This record is sealed with a key that is not in onceguard.encryption.keys, so it can take no result");
            return new Answer(SEALED);
        }
        return first.request().equals(stored.request()) ? seal(first, answer) : sealed(first, answer);
    }

    private Answer sealed(Submission submission, Answer answer) {
        return new Answer(keys.seal(
                SEALED, "answer " + submission.id().name(), submission.request().bytes(), answer.bytes()));
    }

    /** What a repeat gets for a done record with this answer, sealed or not. */
    public ClaimResult open(Submission repeat, ClaimResult.Done done) {
        byte[] stored = done.answer().bytes();
        // Work that returns nothing never reads its answer, so a damaged first byte must not pass for a plain one.
        if (stored.length == 0 || Integer.bitCount((stored[0] ^ SEALED[0]) & 0xff) > 1) {
            return done;
        }
        byte[] opened = stored[0] == SEALED[0]
                ? open(stored, SEALED.length, "answer " + repeat.id().name())
                : null;
        if (opened == null) {
            return new ClaimResult.Refused(RefusalCode.DUPLICATE);
        }
        return Digest.read(ByteBuffer.wrap(opened)).matches(repeat.request())
                ? new ClaimResult.Done(new Answer(Arrays.copyOfRange(opened, DIGEST_BYTES, opened.length)))
                : ClaimResult.KEY_REUSED;
    }

    private byte @Nullable [] open(byte[] sealed, int offset, String context) {
        byte[] opened = keys.open(sealed, offset, context);
        if (opened == null && !warned.getAndSet(true)) {
            log.warn(
                    "A record is damaged, or sealed with a key that is not in onceguard.encryption.keys. Its repeats are refused.");
        }
        return opened;
    }
}
