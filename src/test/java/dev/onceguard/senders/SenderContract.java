package dev.onceguard.senders;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Two parties who send the same key and request are kept apart, and one who retries is not. Each kind of store runs it on both stacks. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(OutputCaptureExtension.class)
abstract class SenderContract {
    static final String REFUSED = "409 outcome_unknown";
    static final String REPLAY = "200 replay";

    private final List<App> started = new ArrayList<>();
    App mvc;
    App webFlux;

    abstract String[] store();

    @BeforeAll
    void start() {
        mvc = closedLater(Shops.mvc(store()));
        webFlux = closedLater(Shops.webFlux(store()));
    }

    App closedLater(App app) {
        started.add(app);
        return app;
    }

    @AfterAll
    void stop() {
        started.forEach(App::close);
    }

    /** Its id is a key that someone else may think of too. */
    static Job newOrder() {
        return Job.named("order-" + UUID.randomUUID());
    }

    /** Adds headers such as "User=ann;Issuer=north". */
    static Call with(Call call, String headers) {
        Call sent = call;
        for (String header : headers.split(";", -1)) {
            String[] parts = header.split("=", 2);
            sent = header.isEmpty() ? sent : sent.header(parts[0], parts[1]);
        }
        return sent;
    }

    static List<String> outcomes(Call call, String... headers) {
        return Stream.of(headers).map(each -> with(call, each).outcome()).toList();
    }

    @Nested
    class OnMvc extends Cases {
        @Test
        void theLoginFollowsACallToATaskExecutor() {
            assertThat(outcomes(newOrder().at(mvc, "/desk/async"), "User=ann;Items=tea", "User=bob;Items=jam"))
                    .containsExactly("200", REFUSED);
        }

        @Tag("full")
        @Test
        void theBackgroundIsRefusedWhatItsRequestWasRefused() {
            Job job = newOrder();
            Job tries = Job.named(job.id + " tries");
            assertThat(with(job.at(mvc, "/desk/blocking"), "User=ann;Items=tea").outcome())
                    .isEqualTo("200");

            assertThat(with(job.at(mvc, "/finishing"), "User=bob;Items=jam")
                            .send()
                            .status())
                    .isEqualTo(409);
            await().until(() -> tries.runs() >= 3);

            assertThat(Job.named(job.id + " shipping").runs()).isZero();
        }

        @Override
        App app() {
            return mvc;
        }
    }

    @Nested
    class OnWebFlux extends Cases {
        @Override
        App app() {
            return webFlux;
        }
    }

    abstract static class Cases {
        private final Job job = newOrder();

        abstract App app();

        private Call at(String path) {
            return job.at(app(), path);
        }

        private Call status(String method, String type) {
            return Call.to(app().port(), method, "/status/" + type).key(job.id);
        }

        private static String cookieOf(Reply reply) {
            return "Cookie=" + reply.header("Set-Cookie").replaceFirst(";.*", "");
        }

        private String newSession() {
            return cookieOf(app().get("/token").header("Begin", "yes").send());
        }

        @ParameterizedTest
        @CsvSource(delimiter = '|', textBlock = """
            /order | X-Api-Key=ann              | X-Api-Key=bob              | other credentials
            /order | Authorization=Basic ann    | ''                         | other credentials
            /order | ''                         | X-Access-Token=bob         | other credentials
            /order | X-Session=ann              | X-Auth=ann                 | other credentials
            /order | Cookie=auth_token=ann      | Cookie=auth_token=bob      | other credentials
                /order | X-User-Id=ann              | X-User-Id=bob              | other credentials
                /event | apikey=ann                 | apikey=bob                 | resolver
            /order | User=ann;Issuer=north      | User=ann;Issuer=south      | onceguard.caller.claims=iss,sub
            /order | User=ann;Orgs=north        | User=ann;Orgs=south        | another tenant
            /order | User=ann;X-Tenant-Id=north | User=ann                   | another tenant
            /event | X-Tenant=north             | X-Tenant=south             | another tenant
            /payment/7 | ''                     | Refund=all                 | a business type of its own
            /payment/7 | Refund=all             | ''                         | a business type of its own
            """)
        void anotherSenderGetsNeitherTheAnswerNorARun(
                String path, String first, String second, String logged, CapturedOutput log) {
            int before = log.getAll().length();
            assertThat(outcomes(at(path), first, second, first)).containsExactly("200", REFUSED, REPLAY);
            assertThat(job.runs()).isOne();
            assertThat(log.getAll().substring(before))
                    .containsIgnoringCase(logged)
                    .doesNotContain(job.id, "north", "bob");
        }

        @ParameterizedTest
        @CsvSource(delimiter = '|', textBlock = """
            /order | X-Api-Key=a;X-Auth=b;X-Tenant=c    | x-tenant=c;X-AUTH=b;x-api-key=a
            /order | X-Auth=a;X-Auth=b                  | X-Auth=a, b
            /order | X-CSRF-TOKEN=1;X-XSRF-TOKEN=1      | X-CSRF-TOKEN=2;RequestVerificationToken=2
            /order | traceparent=1;X-Request-Id=1       | traceparent=2;baggage=session=2;Cookie=theme=dark
            /order | User-Agent=1;Sec-Fetch-User=?1     | User-Agent=2;Cookie=XSRF-TOKEN=2
                /order | Idempotent-Token=1                 | X-Auth-Token=
            /order | Cookie=JSESSIONID=expired          | Cookie=SESSION=expired
            /order | User=ann;Authorization=old         | User=ann;Authorization=renewed
            /order | User=ann;Issuer=north;Orgs=a b     | User=ann;Issuer=north;Orgs=b a
            /payment/7 | Refund=signed at noon;Accept=*/* | Refund=signed at one;Accept=application/json
            """)
        void anHonestRetryIsReplayed(String path, String first, String second) {
            assertThat(outcomes(at(path), first, second)).containsExactly("200", REPLAY);
        }

        @Test
        void anotherSenderIsNotSentOffWithANewKey() {
            assertThat(with(at("/order?item=tea"), "X-Api-Key=ann").outcome()).isEqualTo("200");
            assertThat(outcomes(at("/order?item=jam"), "X-Api-Key=bob", "X-Api-Key=ann"))
                    .containsExactly(REFUSED, "422 key_reused");
        }

        @Test
        void aKeyOnAPathWhereNoHeaderChoosesIsMerelyReused() {
            assertThat(List.of(
                            at("/payment/7").outcome(), at("/payment/fees/all").outcome()))
                    .containsExactly("200", "422 key_reused");
        }

        @Test
        void aSessionKeepsGuestsApart() {
            String anns = newSession();
            assertThat(outcomes(at("/order"), anns, newSession(), "", anns))
                    .containsExactly("200", REFUSED, REFUSED, REPLAY);
        }

        @Test
        void aSessionThatTheRequestBeganMayComeWithItsRetryOrNot() {
            Call order = at("/order").header("Begin", "yes");
            assertThat(outcomes(order, cookieOf(order.send()), "")).containsExactly(REPLAY, REPLAY);
        }

        @Test
        void credentialsMayRotateUnderARandomKeyOrATokenButTenantsMayNot() {
            for (Call call : List.of(
                    Job.create().at(app(), "/order"),
                    job.withoutKey(app(), "/form")
                            .key(app().get("/token").send().text()))) {
                assertThat(outcomes(call, "X-Auth=old", "X-Auth=new", "X-Tenant=south"))
                        .containsExactly("200", REPLAY, REFUSED);
            }
        }

        @Test
        void aUuidThatIsComputedOrMadeFromANameIsNotRandom() {
            for (Call call : List.of(
                    Job.create().at(app(), "/event"),
                    Job.named(UUID.nameUUIDFromBytes(job.id.getBytes(UTF_8)).toString())
                            .at(app(), "/order"))) {
                assertThat(outcomes(call, "X-Auth=ann", "X-Auth=bob")).containsExactly("200", REFUSED);
            }
        }

        @Test
        void debouncingIgnoresSenders() {
            assertThat(outcomes(app().post("/like?item=" + job.id), "X-Tenant=north", "X-Tenant=south"))
                    .containsExactly("200", "409 duplicate");
        }

        @Test
        void anotherSenderDoesNotSeeThatItIsRunning() {
            CompletableFuture<Reply> first = job.begin(with(at("/order"), "X-Api-Key=ann"), "");
            List<String> meanwhile = outcomes(at("/order"), "X-Api-Key=bob", "X-Api-Key=ann");
            job.open();
            assertThat(meanwhile).containsExactly(REFUSED, "409 in_progress");
            assertThat(first.join().outcome()).isEqualTo("200");
        }

        @Test
        void aKeyThatAFailureHasFreedBelongsToWhoeverComesNext() {
            assertThat(outcomes(
                            at("/order"),
                            "X-Api-Key=ann;Script=fail",
                            "X-Api-Key=bob",
                            "X-Api-Key=ann",
                            "X-Api-Key=bob"))
                    .containsExactly("500", "200", REFUSED, REPLAY);
        }

        @Test
        void onlyItsSenderTakesOverARunInDoubt() {
            assertThat(with(at("/order"), "X-Api-Key=ann;Script=timeout").send().status())
                    .isEqualTo(500);
            assertThat(with(at("/order"), "X-Api-Key=bob").outcome()).isEqualTo(REFUSED);
            assertThat(Job.named(job.id + " asked").runs()).isZero();

            assertThat(outcomes(at("/order"), "X-Api-Key=ann", "X-Api-Key=bob")).containsExactly("200", REFUSED);
            assertThat(job.runs()).isEqualTo(2);
        }

        @Test
        void onlyItsSenderResumesAfterTheCharge() {
            Job shipping = Job.named(job.id + " shipping");
            assertThat(outcomes(at("/checkout"), "X-Api-Key=ann;Script=fail", "X-Api-Key=bob"))
                    .containsExactly("500", REFUSED);
            assertThat(shipping.runs()).isOne();

            assertThat(outcomes(at("/checkout"), "X-Api-Key=ann", "X-Api-Key=bob"))
                    .containsExactly("200", REFUSED);
            assertThat(List.of(job.runs(), shipping.runs())).containsExactly(1, 2);
        }

        @ParameterizedTest
        @ValueSource(strings = {"GET", "DELETE"})
        void onlyItsSenderAsksAboutAKeyOrCancelsIt(String method) {
            String anns = "X-Api-Key=ann;X-Tenant=north;" + newSession();
            assertThat(with(at("/payment/7"), anns + ";Refund=all").outcome()).isEqualTo("200");

            Call ask = status(method, "payment");
            assertThat(outcomes(
                            ask,
                            anns.replace("ann", "bob"),
                            anns.replace("north", "south"),
                            anns.replaceFirst("Cookie.*", "")))
                    .containsOnly(REFUSED);
            assertThat(with(ask, anns).send().text()).contains("\"state\":\"done\"");
        }

        @Test
        void aRandomKeyIsAskedAboutAndCancelledWithRenewedCredentials() {
            Call ask = Call.to(app().port(), "DELETE", "/status/order").newKey();
            assertThat(outcomes(ask, "X-Auth=old", "X-Auth=new")).containsOnly("200");
        }

        @Test
        void aCancelBarsItsSendersLateRequest() {
            assertThat(with(status("DELETE", "payment"), "X-Api-Key=ann").outcome())
                    .isEqualTo("200");
            assertThat(outcomes(at("/payment/7"), "X-Api-Key=ann;Refund=all", "X-Api-Key=bob"))
                    .containsExactly("409 duplicate", REFUSED);
            assertThat(job.runs()).isZero();
        }

        @ParameterizedTest
        @CsvSource({"blocking, User", "mono, User", "blocking, X-Api-Key", "mono, X-Api-Key"})
        void aBeanMethodRefusesAnotherLoginOnlyWithOtherArguments(String how, String login) {
            assertThat(outcomes(
                            at("/desk/" + how),
                            login + "=ann;Items=tea",
                            login + "=bob;Items=jam",
                            "Items=jam",
                            login + "=bob;Items=tea",
                            login + "=ann;Items=jam"))
                    .containsExactly("200", REFUSED, REFUSED, "200", "200");
            assertThat(job.runs()).isOne();
        }

        @Test
        void theLoginFollowsAHandlersWorkToAnotherThread() {
            assertThat(outcomes(at("/desk/nested"), "User=ann;Items=tea", "User=bob;Items=jam"))
                    .containsExactly("200", REFUSED);
        }

        @ParameterizedTest
        @ValueSource(strings = {"blocking", "mono", "compared", "plain"})
        void aKeyForEveryoneIsNotForAnotherTenantButIsForAWebhook(String how) {
            Call call = at("/desk/" + how).header("Items", "tea");
            assertThat(outcomes(
                            call, "User=ann;X-Tenant=north", "User=ann;X-Tenant=south", "User=ann", "X-Auth=webhook"))
                    .containsExactly("200", REFUSED, REFUSED, "200");
            assertThat(job.runs()).isOne();
        }

        @Test
        void aCallWithNoRequestAndNoLoginIsTheApplicationsOwn() {
            assertThat(with(at("/desk/blocking"), "User=ann;X-Tenant=north;Items=tea")
                            .outcome())
                    .isEqualTo("200");
            // Spring's test support may have left a mock request on this thread.
            assertThat(CompletableFuture.supplyAsync(
                                    () -> app().bean(Shops.Desk.class).order(Shops.cart(job.id, "jam")))
                            .join())
                    .isOne();
        }

        @Test
        void aFingerprintSaysByItselfWhatMustBeTheSame() {
            assertThat(outcomes(at("/desk/compared"), "User=ann;Items=tea", "User=bob;Items=jam"))
                    .containsOnly("200");
            assertThat(job.runs()).isOne();
        }

        @Test
        void aStreamIsLeftToTheMethodAndCountsAsAnotherArgument() {
            Call upload = at("/desk/upload").header("Items", "tea");
            assertThat(with(upload, "User=ann").send().text()).isEqualTo("3");
            assertThat(outcomes(upload, "User=bob", "User=ann")).containsExactly(REFUSED, "200");
            assertThat(job.runs()).isOne();
        }
    }
}
