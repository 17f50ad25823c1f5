package dev.onceguard.campaign;

import dev.onceguard.steps.Provider;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What clients were told, and the checks on it. A job is a caller and a key, as "caller/key". */
final class History {
    static final String NO_ANSWER = "no answer";
    /** The outcomes which say that the work has taken effect. */
    static final String DONE = "201.*|409 duplicate";

    /** One side of a transfer, as the database has it. */
    record Entry(String job, String run, String side) {}

    final Map<String, Set<String>> answers = new ConcurrentHashMap<>();
    final Map<String, LongAdder> outcomes = new ConcurrentSkipListMap<>();
    /** How often each fault has struck. */
    final Map<String, Integer> faults = new ConcurrentSkipListMap<>();
    /** Unguarded writes whose clients were told that they had succeeded. */
    final Queue<String> acknowledged = new ConcurrentLinkedQueue<>();

    final Queue<String> violations = new ConcurrentLinkedQueue<>();

    private final Set<String> done = ConcurrentHashMap.newKeySet();

    void note(String job, String outcome, String body) {
        if (outcome.matches(DONE)) {
            done.add(job);
        }
        outcomes.computeIfAbsent(outcome, key -> new LongAdder()).increment();
        Set<String> told = outcome.startsWith("201") ? Set.of(body) : Set.of();
        answers.merge(
                job,
                told,
                (old, added) -> old.containsAll(added)
                        ? old
                        : Stream.concat(old.stream(), added.stream()).collect(Collectors.toSet()));
        if (outcome.startsWith("201") && !body.startsWith(job + "/")) {
            violations.add(job + " got another's answer");
        }
    }

    /** Leaves out refused and broken connections, many of which never reached an instance. */
    long answered() {
        return outcomes.entrySet().stream()
                .filter(outcome -> !outcome.getKey().equals(NO_ANSWER))
                .mapToLong(outcome -> outcome.getValue().sum())
                .sum();
    }

    /** Each start after a job's first needs its own earlier failure or rerun. */
    void checkRuns(List<String> journal) {
        Map<String, Integer> allowed = new HashMap<>();
        Set<String> rerun = new HashSet<>();
        for (String line : journal) {
            String job = line.substring(line.indexOf(' ') + 1);
            allowed.putIfAbsent(job, 1);
            if (allowed.merge(job, line.startsWith("start") ? -1 : 1, Integer::sum) < 0) {
                violations.add(job + " ran again with no failure and no rerun");
            }
            if (line.startsWith("rerun")) {
                rerun.add(job);
            }
        }
        // An operator's rerun cannot stop a paused owner, so both may answer.
        answers.forEach((job, told) -> {
            if (told.size() > 1 && !rerun.contains(job)) {
                violations.add(job + " got different answers");
            }
        });
    }

    void checkRows(Map<String, List<String>> rows) {
        acknowledged.stream()
                .filter(id -> !rows.containsKey(id))
                .forEach(id -> violations.add(id + " was acknowledged and is missing"));
        answers.forEach((job, told) -> {
            if (told.size() != 1 || !List.copyOf(told).equals(rows.get(job))) {
                violations.add(job + " has the rows " + rows.get(job) + " and was told " + told);
            }
        });
    }

    /** A violation's kind is the words between its subject and its details. */
    Map<String, List<String>> violationsByKind() {
        return violations.stream()
                .collect(Collectors.groupingBy(violation -> violation.replaceFirst("(?s)\\S+ ([a-z ]*).*", "$1")));
    }

    /** A job has at most one transfer, which is whole. If the job is done it has one, and its clients were told of no other. */
    void checkTransfers(List<Entry> entries) {
        entries.stream()
                .collect(Collectors.groupingBy(Entry::run, Collectors.mapping(Entry::side, Collectors.toList())))
                .forEach((run, sides) -> {
                    if (!sides.stream().sorted().toList().equals(List.of("credit", "debit"))) {
                        violations.add(run + " is half committed: " + sides);
                    }
                });
        Map<String, Set<String>> runs = entries.stream()
                .collect(Collectors.groupingBy(Entry::job, Collectors.mapping(Entry::run, Collectors.toSet())));
        answers.forEach((job, told) -> {
            Set<String> committed = runs.getOrDefault(job, Set.of());
            if (committed.size() > 1) {
                violations.add(job + " has more than one transfer: " + committed);
            }
            if (!committed.containsAll(told) || (done.contains(job) && committed.isEmpty())) {
                violations.add(job + " succeeded without its rows: it has " + committed + " and was told " + told);
            }
        });
    }

    /** Each job has one charge, which its receipt names, and one message. */
    void checkBooks(Provider provider) {
        answers.forEach((job, told) -> {
            List<String> charges = provider.charges.getOrDefault(job, List.of());
            if (charges.size() != 1
                    || told.isEmpty()
                    || !told.stream().allMatch(receipt -> receipt.contains(charges.get(0)))) {
                violations.add(job + " has the charges " + charges + " and was told " + told);
            }
            if (provider.messages.getOrDefault(job, Set.of()).size() != 1) {
                violations.add(job + " has the messages " + provider.messages.get(job));
            }
        });
    }
}
