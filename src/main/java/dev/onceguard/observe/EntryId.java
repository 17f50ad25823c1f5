package dev.onceguard.observe;

import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.StepEntry;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * What an operator posts to. It has no token in it, so a token's record is found by its owner.
 *
 * @param owner the try that was listed, so that a record which has moved on since is left alone
 * @param record null for a token's
 * @param step the digest of a step's name, or null for the record as a whole
 */
record EntryId(
        UUID owner, @Nullable RecordId record, @Nullable String step) {
    private static final Pattern FORM = Pattern.compile(
            "([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(" + RecordId.OPAQUE + ")?(?:_at_([\\w-]{22}))?");

    static EntryId of(UUID owner, RecordId record, @Nullable String stepName) {
        return new EntryId(
                owner,
                record.isToken() ? null : record,
                stepName == null ? null : Digest.of(stepName).text());
    }

    static EntryId parse(String text) {
        Matcher parts = FORM.matcher(text);
        Assert.isTrue(parts.matches(), "id must be one that this endpoint listed");
        return new EntryId(
                UUID.fromString(parts.group(1)),
                parts.group(2) == null ? null : new RecordId(parts.group(2)),
                parts.group(3));
    }

    StepEntry stepIn(OperationRecord operation) {
        return operation.entries().all().stream()
                .filter(entry -> Digest.of(entry.name()).text().equals(step))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("That operation has no such step"));
    }

    String text() {
        return owner + (record == null ? "" : record.name()) + (step == null ? "" : "_at_" + step);
    }
}
