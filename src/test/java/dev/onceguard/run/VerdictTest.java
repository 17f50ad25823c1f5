package dev.onceguard.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.OnCrash;
import dev.onceguard.store.Answer;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class VerdictTest {
    /** The documented table. The first row whose five patterns fit gives the verdict. */
    private static final List<String[]> TABLE =
            """
            .*                            .*                        UNTRACEABLE  .*       .*    IN_DOUBT
            transactional.*|debounce      UNKNOWN                   .*           .*       .*    RELEASED
            transactional.*|debounce      .*                        UNKNOWN      .*       .*    RELEASED
            .*                            UNKNOWN                   .*           .*       .*    IN_DOUBT
            .*                            .*                        UNKNOWN      .*       .*    IN_DOUBT
            transactional.*|debounce      .*                        UNEXPLAINED  [^4].*   .*    RELEASED
            .*                            .*                        UNEXPLAINED  [^4].*   .*    IN_DOUBT
            transactional.*|debounce      HALF_DONE                 COMMITTED    .*       .*    RELEASED
            .*                            HALF_DONE                 COMMITTED    .*       .*    IN_DOUBT
            hold.*                        PENDING                   .*           .*       true  IN_DOUBT
            .*                            PENDING                   .*           .*       .*    RELEASED
            .*kept                        THREW                     .*           402|5..  .*    DONE
            .*kept                        .*                        [NCU].*      402|5..  .*    DONE
            hold.*                        HALF_DONE                 .*           .*       .*    IN_DOUBT
            .*                            HALF_DONE                 .*           .*       .*    RELEASED
            hold.*                        THREW                     COMMITTED    [^4].*   .*    IN_DOUBT
            hold.*                        THREW|REPORTED_FAILURE    .*           .*       true  IN_DOUBT
            .*                            THREW|REPORTED_FAILURE    .*           .*       .*    RELEASED
            hold.*                        RETURNED                  ROLLED_BACK  .*       .*    IN_DOUBT
            .*                            RETURNED                  ROLLED_BACK  .*       .*    RELEASED
            .*                            RETURNED                  .*           .*       .*    DONE
            """.lines().map(row -> row.split(" +")).toList();

    private static final Statuses KEPT = new Statuses(List.of("402", "5xx"));
    private static final List<Policy> POLICIES = List.of(
            Policy.of("hold").build(),
            Policy.of("hold-finishing").finishWithin(Duration.ofHours(1)).build(),
            Policy.of("rerun").onCrash(OnCrash.RERUN).build(),
            Policy.of("transactional").transactional(true).build(),
            Policy.of("hold-kept").replayFor(KEPT).build(),
            Policy.of("transactional-kept").transactional(true).replayFor(KEPT).build(),
            Policy.of("debounce").keySource(Policy.KeySource.REQUEST).build());

    @Test
    void everyCombinationOfFactsGetsTheTablesVerdict() {
        for (Policy policy : POLICIES) {
            for (WorkEnd work : WorkEnd.values()) {
                for (TransactionEnd transaction : TransactionEnd.values()) {
                    for (int status : new int[] {0, 200, 302, 399, 400, 402, 499, 500, 503}) {
                        for (boolean evidence : new boolean[] {false, true}) {
                            List<?> facts = List.of(policy.type(), work, transaction, status, evidence);
                            ClientAnswer answer = new ClientAnswer(status, Answer.NONE);
                            assertThat(Verdict.of(policy, work, transaction, answer, evidence))
                                    .as("%s", facts)
                                    .hasToString(expected(facts));
                        }
                    }
                }
            }
        }
    }

    private static String expected(List<?> facts) {
        return TABLE.stream()
                .filter(row -> IntStream.range(0, 5)
                        .allMatch(i -> facts.get(i).toString().matches(row[i])))
                .findFirst()
                .orElseThrow()[5];
    }
}
