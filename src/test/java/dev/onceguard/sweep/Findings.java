package dev.onceguard.sweep;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.Reply;
import java.util.List;
import java.util.Optional;

/**
 * What a case left behind, and the rules that it must keep.
 *
 * @param starts the senders for whom the work started
 * @param first empty if that request got no answer
 */
record Findings(
        Case plan,
        List<String> starts,
        List<Ledger.Entry> entries,
        Optional<Reply> first,
        List<Reply> repeats,
        Reply bystander) {
    void check() {
        assertThat(entries.stream().map(Ledger.Entry::side).toList())
                .as("one whole transfer, or none")
                .isIn(List.of(), List.of("debit", "credit"));
        checkStarts();
        checkCancelledClaim();
        checkFirst();
        if (entries.isEmpty()) {
            checkDoubt();
        } else {
            repeats.forEach(repeat -> checkSuccess(repeat, Visit.REPEAT));
        }
        assertThat(bystander.status() + " " + bystander.text() + " " + bystander.header("Receipt"))
                .as("the bystander's answer")
                .isEqualTo("200 " + Bystanders.SENDER + " null");
    }

    /** Only RERUN starts the work again, and only after the first start was rolled back. */
    private void checkStarts() {
        if (plan.shape() == Shape.RERUN_BEAN_IN_CALLERS_TRANSACTION
                && plan.fault().cancels()
                && starts.equals(List.of(Visit.FIRST, Visit.REPEAT))) {
            assertThat(entries).as("the rerun's rows").allMatch(entry -> entry.sender()
                    .equals(Visit.REPEAT));
        } else {
            assertThat(starts).as("the work's starts").hasSize(1);
        }
    }

    /** The work goes on, unless its caller's transaction is gone. Only a held timeout is sure to have cancelled in time. */
    private void checkCancelledClaim() {
        if (plan.moment().isInClaim() && plan.fault() == Fault.TIMEOUT) {
            assertThat(starts)
                    .as("the start after a cancel during the claim")
                    .containsExactly(plan.shape().joinsCaller() ? Visit.REPEAT : Visit.FIRST);
        }
    }

    private void checkFirst() {
        Fault fault = plan.fault();
        if (fault == Fault.SLOW_STORE || (fault == Fault.STALLED_STORE && plan.moment() == Moment.RECORD_SENT)) {
            checkSuccess(first.orElseThrow(), Visit.FIRST);
        } else if (fault == Fault.STALLED_STORE || fault == Fault.TIMEOUT) {
            assertThat(first.map(Reply::outcome))
                    .as("the first answer")
                    .hasValue(fault == Fault.TIMEOUT ? "504" : "503 store_unavailable");
        } else if (first.filter(reply -> reply.status() < 300).isPresent()) {
            // A late timeout races with the write, so the answer may be a mixture of the two.
            assertThat(entries)
                    .as("the rows of the first answer")
                    .extracting(Ledger.Entry::sender)
                    .contains(Visit.FIRST);
        }
    }

    /** A key ends with no transfer only if its work began in a caller's transaction, which was then cancelled. */
    private void checkDoubt() {
        assertThat(repeats.stream().map(Reply::outcome))
                .as("the repeats of a key with no rows")
                .allMatch(outcome -> outcome.endsWith(" outcome_unknown"));
        assertThat(plan.shape() == Shape.BEAN_IN_CALLERS_TRANSACTION
                        && plan.fault().cancels())
                .as("whether the key may be in doubt")
                .isTrue();
    }

    private void checkSuccess(Reply reply, String sender) {
        assertThat(entries).as("the rows of a success").isNotEmpty();
        Ledger.Entry credit = entries.get(1);
        String receipt = credit.id() + " " + credit.sender();
        boolean replay = plan.shape().guardsHandler()
                && sender.equals(Visit.REPEAT)
                && (credit.sender().equals(Visit.FIRST) || !reply.equals(repeats.get(0)));
        assertThat(reply.outcome())
                .as("the answer to " + sender)
                .isEqualTo(plan.shape().successStatus() + (replay ? " replay" : ""));
        assertThat(reply.text().replace(Transfers.PADDING, "..."))
                .as("the work's own body")
                .isEqualTo(receipt + "...");
        assertThat(reply.header("Receipt")).as("the work's own header").isEqualTo(receipt);
        assertThat(reply.response().headers().allValues("Answer-To"))
                .as("the outer filter's header")
                .containsExactly(sender);
        assertThat(reply.header("Timed-Out")).as("the timeout's header").isNull();
    }
}
