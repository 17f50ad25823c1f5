package dev.onceguard.observe;

import dev.onceguard.record.Found;
import dev.onceguard.record.OperationRecord;
import dev.onceguard.record.Schedule;
import dev.onceguard.record.StepEntry;
import dev.onceguard.store.Digest;
import dev.onceguard.store.RecordId;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * What an operator posts to: a record or a step of it, as they saw it.
 *
 * @param ofToken whether the record is a token's. Its name is then not in here, and takes a scan to find
 * @param record its opaque name
 * @param step the digest of a step's name, or null for the record as a whole
 * @param calls of that step
 */
record EntryId(
        boolean ofToken,
        String version,
        String record,
        @Nullable String step,
        int calls) {
    private static final Pattern FORM =
            Pattern.compile("([kt])([\\w-]{11})(" + RecordId.OPAQUE + ")(?:_at_([\\w-]{22})(\\d{1,9}))?");

    static EntryId of(Found found) {
        return new EntryId(found.id().isToken(), version(found), found.id().opaque(), null, 0);
    }

    EntryId at(StepEntry entry) {
        return new EntryId(ofToken, version, record, Digest.of(entry.name()).text(), entry.calls());
    }

    /** It changes when someone acts, or when an action would mean something else. A try that fails as the last one did leaves it, unless it may have had one more effect. */
    private static String version(Found found) {
        OperationRecord record = found.record();
        List<Object> meaning = new ArrayList<>(List.of(
                record.startedAt(),
                record.round(),
                record.history().acts(),
                record.phase(),
                record.hold() == OperationRecord.Hold.HALTED,
                Schedule.undoesNext(record, found.now()),
                record.isUnderWay() && !found.state().isInDoubt() ? "" : record.owner()));
        record.effects()
                .forEach(entry -> meaning.addAll(List.of(
                        entry.name(),
                        entry.state(),
                        entry.isUnsettled(),
                        entry.is(StepEntry.Mark.KEYED) ? 0 : entry.calls())));
        return Digest.of(meaning.stream().map(String::valueOf).toArray(String[]::new))
                .text()
                .substring(0, 11);
    }

    /** That a step had no effect is said of the calls that were seen, and of no later one. */
    boolean stillFits(Found found, Resolution resolution) {
        return version.equals(version(found))
                && (step == null
                        || resolution != Resolution.RERUN
                        || stepIn(found.record()).calls() == calls);
    }

    static EntryId parse(String text) {
        Matcher parts = FORM.matcher(text.strip());
        Assert.isTrue(parts.matches(), "id must be one that this endpoint listed");
        return new EntryId(
                parts.group(1).equals("t"),
                parts.group(2),
                parts.group(3),
                parts.group(4),
                parts.group(5) == null ? 0 : Integer.parseInt(parts.group(5)));
    }

    StepEntry stepIn(OperationRecord operation) {
        return operation.entries().all().stream()
                .filter(entry -> Digest.of(entry.name()).text().equals(step))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("That operation has no such step"));
    }

    String text() {
        return (ofToken ? "t" : "k") + version + record + (step == null ? "" : "_at_" + step + calls);
    }
}
