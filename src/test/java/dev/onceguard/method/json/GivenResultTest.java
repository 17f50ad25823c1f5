package dev.onceguard.method.json;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.onceguard.budget.BufferBudget;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where a result that an operator has typed does not fit its step. */
class GivenResultTest {
    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Terse(String id, Long amount) {}

    record Shares(Map<String, Long> byCard) {}

    static class Bean {
        public String id;
        public long amount;
    }

    private final JsonValues json = new JsonValues(1000, new BufferBudget(1 << 20));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        Terse  | {"id":"ch","amount":5,"object":"charge"} |
        Terse  | {"id":null,"amount":5}                   |
        Terse  | {"ID":"ch","amount":5}                   | result.id
        Terse  | {"id":"ch","amount":"five"}              | result.amount
        Bean   | {"id":"ch"}                              | result.amount
        Shares | {"byCard":{"4111111111111111":12.9}}     | result.byCard.*
        """)
    void itNamesTheMemberAndNoValue(String type, String given, String member) throws ClassNotFoundException {
        Class<?> wanted = Class.forName(GivenResultTest.class.getName() + "$" + type);

        assertThat(json.misfit(json.given(given), wanted).orElse(null)).isEqualTo(member);
    }
}
