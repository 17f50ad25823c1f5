package dev.onceguard.senders;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.SharedRedis;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** It also tries each cure, which no store has a say in, on records from before the cure. */
@Tag("full")
class RedisSendersTest extends SharedStoreContract {
    @Override
    String[] store() {
        return new String[] {SharedRedis.property()};
    }

    @Test
    void withoutANameTheMainClassTellsApplicationsApart() {
        App one = closedLater(Shops.mvc(store(), "spring.application.name="));
        App other = closedLater(Shops.webFlux(store(), "spring.application.name="));
        Call order = Job.create().at(one, "/order");
        assertThat(List.of(order, order.at(other.port()), order))
                .extracting(Call::outcome)
                .containsExactly("200", REFUSED, REPLAY);
    }

    @Test
    void aKeyPrefixSaysWhoSharesAndCallersSayWhoDoesNot() {
        App cured = closedLater(Shops.mvc(
                store(),
                "spring.application.name=billing",
                "onceguard.keyPrefix=idempotent:",
                "onceguard.caller.claims=iss,sub",
                "onceguard.caller.headers=X-Tenant",
                "onceguard.caller.session=true"));
        Call shared = newOrder().at(mvc, "/order");
        assertThat(List.of(shared, shared.at(cured.port())))
                .extracting(Call::outcome)
                .containsExactly("200", REPLAY);

        Job job = newOrder();
        assertThat(outcomes(
                        job.at(cured, "/order"),
                        "User=ann;Issuer=north",
                        "User=ann;Issuer=south",
                        "X-Tenant=a",
                        "X-Tenant=b"))
                .containsOnly("200");
        assertThat(job.runs()).isEqualTo(4);
    }

    @Test
    void aResolverAloneSaysWhoIsWho() {
        for (App cured : List.of(
                closedLater(Shops.mvc(store(), "test.resolver=true")),
                closedLater(Shops.webFlux(store(), "test.resolver=true")))) {
            Job job = newOrder();
            assertThat(with(job.at(mvc, "/event"), "X-Auth=old;X-Tenant=a").outcome())
                    .isEqualTo("200");
            assertThat(outcomes(job.at(cured, "/event"), "X-Auth=new;X-Tenant=b", "Account=ann", "Account=bob"))
                    .containsExactly(REPLAY, "200", "200");
            assertThat(outcomes(job.at(cured, "/payment/7"), "", "Refund=all")).containsExactly("200", REFUSED);

            Job shared = newOrder();
            assertThat(outcomes(shared.at(cured, "/desk/blocking"), "Account=ann;Items=tea", "Account=bob;Items=jam"))
                    .containsExactly("200", REFUSED);
            // The resolver fails here, outside a request.
            Shops.Desk desk = cured.bean(Shops.Desk.class);
            assertThat(desk.order(Shops.cart(shared.id, "jam"))).isOne();
            assertThat(desk.orderLater(Shops.cart(shared.id, "jam")).block()).isEqualTo(2);
        }
    }
}
