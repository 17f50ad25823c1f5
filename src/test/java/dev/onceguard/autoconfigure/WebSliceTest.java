package dev.onceguard.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;

import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.TokenGenerator;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.http.ResponseEntity;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestContextHolder;

/** An application's slice test, whose properties name a store that the slice does not have. */
@WebMvcTest(properties = {"spring.config.name=none", "onceguard.store=jdbc"})
@ContextConfiguration(classes = WebSliceTest.Orders.class)
class WebSliceTest {
    private final String key = UUID.randomUUID().toString();

    @MockitoBean
    Mailer mailer;

    /** MockMvc leaves its request on the thread if it throws, and later tests would seem to be in one. */
    @AfterEach
    void leaveTheThreadClean() {
        RequestContextHolder.resetRequestAttributes();
    }

    private MockHttpServletResponse send(MockMvc mvc, String path) throws Exception {
        return mvc.perform(post(path).header("Idempotency-Key", key))
                .andReturn()
                .getResponse();
    }

    private String body(MockMvc mvc, String path) throws Exception {
        return send(mvc, path).getContentAsString();
    }

    @Test
    void aRetryIsReplayedAndAMissingKeyRefused(@Autowired MockMvc mvc) throws Exception {
        assertThat(body(mvc, "/orders")).startsWith("order").isEqualTo(body(mvc, "/orders"));
        assertThat(mvc.perform(post("/orders")).andReturn().getResponse().getStatus())
                .isEqualTo(400);
    }

    @Test
    void aTransactionalHandlerRunsWithNoDatabase(@Autowired MockMvc mvc) throws Exception {
        assertThat(send(mvc, "/invoices?status=503").getStatus()).isEqualTo(503);
        assertThat(body(mvc, "/invoices?status=201"))
                .startsWith("invoice")
                .isEqualTo(body(mvc, "/invoices?status=201"));
    }

    @Test
    void standaloneSetupRunsAControllerUnguarded() throws Exception {
        MockMvc mvc = MockMvcBuilders.standaloneSetup(new Orders()).build();
        assertThat(body(mvc, "/orders")).startsWith("order").isNotEqualTo(body(mvc, "/orders"));
    }

    @Test
    void standaloneSetupOfTheGuardedBeanNamesTheCure(@Autowired Orders orders) {
        assertThatThrownBy(() -> send(MockMvcBuilders.standaloneSetup(orders).build(), "/orders"))
                .hasMessageContaining("@AutoConfigureMockMvc");
    }

    @Nested
    @TestPropertySource(properties = "onceguard.enabled=false")
    class WithTheGuardOff {
        @Test
        void duplicatesRunAndTheApiIsThere(
                @Autowired MockMvc mvc, @Autowired Steps steps, @Autowired TokenGenerator tokens) throws Exception {
            assertThat(body(mvc, "/orders")).startsWith("order").isNotEqualTo(body(mvc, "/orders"));
            assertThat(steps.run(Step.of("count", Integer.class), attempt -> 1)).isEqualTo(1);
            assertThat(tokens.generatorToken("order").token()).isNotBlank();
        }
    }

    static class Mailer {
        @Idempotent(value = "mail", key = "#id")
        public void send(String id) {}
    }

    interface OrderApi {
        String order();
    }

    @RestController
    static class Orders implements OrderApi {
        private final AtomicInteger runs = new AtomicInteger();

        @Override
        @Idempotent("order")
        @PostMapping("/orders")
        public String order() {
            return "order " + runs.incrementAndGet();
        }

        @Idempotent(value = "invoice", transactional = true)
        @PostMapping("/invoices")
        public ResponseEntity<String> invoice(@RequestParam int status) {
            return ResponseEntity.status(status).body("invoice " + runs.incrementAndGet());
        }
    }
}
