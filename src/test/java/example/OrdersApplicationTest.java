package example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The application of docs/start.md answers as that page says. */
class OrdersApplicationTest {
    @AutoClose
    static final App app = App.start(OrdersApplication.class, "onceguard.store=memory");

    private static Call order(String item) {
        return app.post("/orders").json("{\"item\":\"" + item + "\"}");
    }

    @Test
    void anOrderThatIsSentTwiceIsPlacedOnce() {
        Reply first = order("tea").key("4f1c9a").send();
        Reply second = order("tea").key("4f1c9a").send();

        assertThat(first.outcome()).isEqualTo("200");
        assertThat(second.outcome()).isEqualTo("200 replay");
        assertThat(second.text()).isEqualTo(first.text());
        assertThat(order("coffee").key("4f1c9a").outcome()).isEqualTo("422 key_reused");
        assertThat(order("tea").outcome()).isEqualTo("400 key_missing");
    }
}
