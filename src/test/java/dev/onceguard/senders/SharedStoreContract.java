package dev.onceguard.senders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.onceguard.IdempotencyException;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.system.CapturedOutput;

/** Adds what needs a store that several applications can reach. */
abstract class SharedStoreContract extends SenderContract {
    @Test
    void anotherApplicationGetsNothingAndAnotherInstanceGetsTheReplay(CapturedOutput log) {
        App billing = closedLater(Shops.mvc(store(), "spring.application.name=billing"));
        Job job = Job.create();
        Call order = with(job.at(mvc, "/payment/7"), "User=ann;Issuer=north;X-Tenant=north;Refund=all");
        assertThat(List.of(order, order.at(billing.port()), order.at(webFlux.port())))
                .extracting(Call::outcome)
                .containsExactly("200", REFUSED, REPLAY);
        assertThat(with(billing.get("/status/payment").key(job.id), "User=ann;Issuer=north;X-Tenant=north")
                        .outcome())
                .isEqualTo(REFUSED);
        assertThat(log.getAll()).contains("its own onceguard.key-prefix");

        Shops.Cart event = Shops.cart(newOrder().id, "tea");
        assertThat(mvc.bean(Shops.Desk.class).order(event)).isOne();
        assertThatThrownBy(() -> billing.bean(Shops.Desk.class).order(event))
                .isInstanceOfSatisfying(
                        IdempotencyException.class,
                        refusal -> assertThat(refusal.code().code()).isEqualTo("outcome_unknown"));
    }
}
