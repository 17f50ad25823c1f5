package dev.onceguard.test;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.onceguard.spi.RecordStore;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.platform.commons.support.ReflectionSupport;

/** A contract is worth only as much as it can fail. */
class FlawedStoreTest {
    @ParameterizedTest
    @CsvSource({
        "CHECKS_THEN_WRITES, ofRacingInsertsOneWins",
        "CHECKS_THEN_WRITES, ofRacingReplacementsAndRemovalsOneWins",
        "CHECKS_THEN_WRITES, ofRacingDuplicatesOneRunsAndTheRestAreReplayed",
        "REMOVES_ANY_VERSION, aSwapThatExpectsSomethingElseChangesNothing",
        "UPSERTS, aRemovedRowIsGoneAndItsIdIsFree",
        "CACHES_READS, everyInstanceReadsWhatTheLastSwapLeft",
        "FOLDS_CASE, idsAreComparedExactly",
        "KEEPS_TEXT, anyBytesComeBackExactly",
        "CUTS_DATA, anyBytesComeBackExactly",
        "PAGES_BY_OFFSET, aRowThatStaysOpenIsListedWhileOthersGo",
        "ORDERS_DUE_BY_ID, theLongestDueComeFirst",
        "EXPIRES_BY_THE_SECOND, aRowNeverExpiresEarly",
        "HIDES_EXPIRED_ROWS, anExpiredRowCanBeReplacedAsItIsRead",
        "SWALLOWS_INTERRUPTS, anInterruptedSwapThrowsOrTellsTheTruth",
        "HAS_A_FAST_CLOCK, allInstancesHaveOneClockThatRuns",
        "HAS_WHOLE_SECONDS, theClockCountsMilliseconds",
        "PURGES_SECONDS_BY_MILLISECONDS, aPurgeTakesNoLiveRow"
    })
    void theContractFindsTheFlaw(FlawedStore.Flaw flaw, String test) {
        try (FlawedStore flawed = new FlawedStore(flaw)) {
            RecordStoreContract contract = new RecordStoreContract() {
                @Override
                protected RecordStore store() {
                    return flawed;
                }
            };

            assertThatExceptionOfType(AssertionError.class)
                    .isThrownBy(() -> ReflectionSupport.invokeMethod(
                            ReflectionSupport.findMethod(RecordStoreContract.class, test)
                                    .orElseThrow(),
                            contract));
        }
    }
}
