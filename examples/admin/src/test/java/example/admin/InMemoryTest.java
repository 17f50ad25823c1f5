package example.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;

import java.util.UUID;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.webmvc.test.autoconfigure.AutoConfigureMockMvc;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.RequestBuilder;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.context.WebApplicationContext;

/** How an application tests its guarded handlers with MockMvc and no Redis. */
@SpringBootTest(properties = {"onceguard.store=memory", InMemoryTest.NO_REDISSON})
@AutoConfigureMockMvc
class InMemoryTest {
    /** Redisson would connect at start-up. */
    static final String NO_REDISSON =
            "spring.autoconfigure.exclude=org.redisson.spring.starter.RedissonAutoConfigurationV4";

    private final RequestBuilder add = post("/stock/add")
            .header("Idempotency-Key", UUID.randomUUID())
            .contentType("application/json")
            .content("1");

    @Test
    void theMemoryStoreGuards(@Autowired MockMvc mvc) throws Exception {
        String first = mvc.perform(add).andReturn().getResponse().getContentAsString();
        assertThat(mvc.perform(add).andReturn().getResponse().getContentAsString())
                .contains("left")
                .isEqualTo(first);
    }

    @Test
    void aHandlerReachedWithoutTheFilterNamesTheCure(@Autowired WebApplicationContext context) {
        assertThatThrownBy(() ->
                        MockMvcBuilders.webAppContextSetup(context).build().perform(add))
                .hasMessageContaining("@AutoConfigureMockMvc");
    }

    @Nested
    @TestPropertySource(properties = {"onceguard.enabled=false", "onceguard.store=jdbc"})
    class WithTheGuardOff {
        @Test
        void duplicatesRunAndNoStoreIsNeeded(@Autowired MockMvc mvc) throws Exception {
            mvc.perform(add);
            assertThat(mvc.perform(add).andReturn().getResponse().getContentAsString())
                    .contains("left 2");
        }
    }
}
