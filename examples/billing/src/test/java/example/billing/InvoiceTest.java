package example.billing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Together;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.ClassUtils;

class InvoiceTest {
    private static final App app = Billing.start(BillingApplication.class);

    private final JdbcTemplate sql = app.bean(JdbcTemplate.class);
    private final String number = UUID.randomUUID().toString();

    @AfterAll
    static void stop() {
        app.close();
    }

    private static Call issue(String number) {
        return app.post("/invoices").newKey().json("{\"number\":\"" + number + "\",\"total\":100,\"items\":[\"tea\"]}");
    }

    private Call pay(int amount) {
        return app.post("/invoices/" + number + "/payments").newKey().json("{\"amount\":" + amount + "}");
    }

    /** One value for each invoice with this test's number. */
    private List<Integer> paid() {
        return sql.queryForList("SELECT paid FROM invoice WHERE number = ?", Integer.class, number);
    }

    @Test
    void itIsHealthyWithNoRedis() {
        assertThat(List.of(
                        "org.springframework.data.redis.connection.RedisConnectionFactory",
                        "redis.clients.jedis.Jedis",
                        "io.lettuce.core.RedisClient"))
                .noneMatch(name -> ClassUtils.isPresent(name, null));
        assertThat(app.get("/actuator/health").send().json().get("status").asString())
                .isEqualTo("UP");
    }

    @Test
    void aRetryGetsTheFirstAnswerAndWritesNothing() {
        for (Call call : List.of(issue(number), pay(30))) {
            Reply first = call.send();
            Reply retry = call.send();

            assertThat(first.outcome()).isIn("200", "201");
            assertThat(retry.outcome()).isEqualTo(first.status() + " replay");
            assertThat(retry.text()).contains(number).isEqualTo(first.text());
        }
        assertThat(paid()).containsExactly(30);
    }

    @Test
    void noRowCommitsWithoutItsAnswer() {
        Call issue = issue(number);
        Call pay = pay(30);

        assertThat(whileNoAnswerCanBeStored(issue)).isEqualTo("503 store_unavailable");
        assertThat(paid()).isEmpty();
        assertThat(issue.outcome()).isEqualTo("201");

        assertThat(whileNoAnswerCanBeStored(pay)).isEqualTo("503 store_unavailable");
        assertThat(paid()).containsExactly(0);
        assertThat(pay.outcome()).isEqualTo("200");
        assertThat(paid()).containsExactly(30);
    }

    private String whileNoAnswerCanBeStored(Call call) {
        sql.execute("ALTER TABLE onceguard_record ADD CONSTRAINT never_done CHECK (state <> 'F') NOCHECK");
        try {
            return call.outcome();
        } finally {
            sql.execute("ALTER TABLE onceguard_record DROP CONSTRAINT never_done");
        }
    }

    @Test
    void aLazyAssociationRenders() {
        issue(number).send();

        assertThat(pay(30).send().text()).contains("\"items\":[\"tea\"]");
    }

    @Test
    void aFailureRollsBackAndFreesTheKey() {
        issue(number).send();
        Call tooMuch = pay(150);

        assertThat(tooMuch.outcome()).isEqualTo("409");
        assertThat(paid()).containsExactly(0);

        sql.update("UPDATE invoice SET total = 150 WHERE number = ?", number);
        assertThat(tooMuch.outcome()).isEqualTo("200");
        assertThat(paid()).containsExactly(150);
    }

    @Test
    void aViolationAtFlushRollsBackAndFreesTheKey() {
        issue(number).send();
        Call sameNumber = issue(number);

        assertThat(sameNumber.send().text()).contains("a number of its own");
        assertThat(paid()).hasSize(1);

        sql.update("UPDATE invoice SET number = ? WHERE number = ?", "old-" + number, number);
        assertThat(sameNumber.outcome()).isEqualTo("201");
        assertThat(paid()).hasSize(1);
    }

    @Test
    void thirtyTwoRequestsFinishOnFourConnections() {
        issue(number).send();
        List<String> outcomes = Together.run(32, i -> switch (i % 4) {
            case 0 -> issue(number + i).outcome();
            case 1 -> pay(1).outcome();
            case 2 -> issue(number).outcome();
            default -> pay(101).outcome();
        });

        for (int i = 0; i < 32; i += 4) {
            assertThat(outcomes.subList(i, i + 4)).containsExactly("201", "200", "409", "409");
        }
        assertThat(paid()).containsExactly(8);
        assertThat(sql.queryForList("SELECT state FROM onceguard_record", String.class))
                .contains("F")
                .doesNotContain("R");
        HikariDataSource pool = app.bean(HikariDataSource.class);
        assertThat(pool.getMaximumPoolSize()).isEqualTo(4);
        await().until(() -> pool.getHikariPoolMXBean().getActiveConnections() == 0);
    }
}
