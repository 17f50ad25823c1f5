package dev.onceguard.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

@Tag("full")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class CampaignTest {
    @ParameterizedTest
    @FieldSource("dev.onceguard.campaign.Campaign#STORES")
    void twentySecondsOfFaultsBreakNoPromise(String store) {
        History history = Campaign.run(store, 20, 7, false);
        assertThat(history.violations).isEmpty();
        assertThat(history.faults).containsKey(Stage.KILL);
        assertThat(history.outcomes)
                .containsKeys("201", "409 in_progress")
                .containsKeys(
                        store.startsWith("finishing") ? new String[] {"402", "428"} : new String[] {"201 replay"});
    }

    @Test
    void theCheckerCatchesACheckoutWithoutSteps() {
        assertThat(Campaign.run("checkout", 3, 7, true).violations)
                .anyMatch(violation -> violation.matches(".* has the charges \\[ch_\\S+, ch_.*"));
    }

    @Test
    void theCheckerCatchesReactiveWorkThatIsDetachedFromItsTransaction() {
        assertThat(Campaign.run("webflux", 15, 7, true).violations)
                .anyMatch(violation -> violation.contains("succeeded without its rows"))
                .anyMatch(violation -> violation.contains("is half committed"))
                .anyMatch(violation -> violation.contains("has more than one transfer"));
    }

    @Test
    void theCheckerCatchesALostWrite() {
        assertThat(Campaign.run("transactional", 5, 7, true).violations)
                .anyMatch(violation -> violation.endsWith("was acknowledged and is missing"));
    }

    @Test
    void theCheckerCatchesABrokenGuard() {
        assertThat(Campaign.run("redis", 3, 7, true).violations)
                .anyMatch(violation -> violation.contains("ran again"))
                .anyMatch(violation -> violation.contains("different answers"));
    }

    @Test
    void theCheckerCatchesAnUndoThatDoesNothing() {
        assertThat(Campaign.run("finishing-redis", 3, 7, true).violations)
                .anyMatch(violation -> violation.contains("is left halfway"));
    }
}
