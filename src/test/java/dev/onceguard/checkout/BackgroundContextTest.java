package dev.onceguard.checkout;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Database;
import io.micrometer.context.ContextRegistry;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import javax.sql.DataSource;
import lombok.RequiredArgsConstructor;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.servlet.support.ServletUriComponentsBuilder;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.module.SimpleModule;

/** What a try in the background has of its request. Each first try fails after its charge. */
@Tag("full")
class BackgroundContextTest {
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();
    private static final ThreadLocal<String> TOKEN = new ThreadLocal<>();
    private static final ThreadLocal<Object> OTHER = new ThreadLocal<>();
    private static final Set<String> tried = ConcurrentHashMap.newKeySet();
    private static final Map<String, String> saved = new ConcurrentHashMap<>();
    private static final Database database = new Database("h2");
    private static final App app = App.start(Shop.class, database.with("spring.jackson.time-zone=Europe/Berlin"));

    private final String key = UUID.randomUUID().toString();

    interface Money {
        long cents();
    }

    record Euros(long cents) implements Money {}

    record Cart(Money price, ZonedDateTime delivery) {}

    record Card(
            @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
            String number) {}

    static class Orders {
        @PreAuthorize("hasRole('BUYER')")
        public String buyer() {
            return SecurityContextHolder.getContext().getAuthentication().getName();
        }
    }

    @RequiredArgsConstructor
    static class Payments {
        private final Steps steps;

        @Idempotent(value = "inner", key = "#key", finishWithin = "1h")
        public void pay(String key) {
            work(steps, key, () -> String.valueOf(OTHER.get()));
        }
    }

    /** Its executor is no bean, as in the Javadoc of {@code EnableAsync}. */
    @EnableAsync
    static class Errands implements AsyncConfigurer {
        @Override
        public Executor getAsyncExecutor() {
            return task -> new Thread(task).start();
        }
    }

    @RequiredArgsConstructor
    static class Courier {
        private final Payments payments;

        @Async
        public CompletableFuture<Boolean> pay(String key) {
            payments.pay(key);
            return CompletableFuture.completedFuture(true);
        }
    }

    private static void work(Steps steps, String key, Supplier<String> order) {
        steps.runWithoutResult(Step.of("charge").withUndo((nothing, attempt) -> {}), attempt -> {});
        if (tried.add(key)) {
            throw new IllegalStateException("The first try fails");
        }
        steps.runWithoutResult(Step.of("save").withTransactional(true), attempt -> saved.put(key, order.get()));
    }

    @EnableAutoConfiguration
    @EnableMethodSecurity
    @RestController
    @Import({Orders.class, Payments.class, Errands.class, Courier.class})
    @RequiredArgsConstructor
    static class Shop {
        private final Steps steps;
        private final Orders orders;
        private final Payments payments;
        private final Executor executor;
        private final Courier courier;

        @Bean
        static Filter login() {
            return (request, response, chain) -> {
                TENANT.set("north");
                TOKEN.set("s3cret");
                OTHER.set("Bearer s3cret");
                SecurityContextHolder.getContext()
                        .setAuthentication(UsernamePasswordAuthenticationToken.authenticated(
                                "ann", "s3cret", AuthorityUtils.createAuthorityList("ROLE_BUYER")));
                try {
                    chain.doFilter(request, response);
                } finally {
                    SecurityContextHolder.clearContext();
                }
            };
        }

        @Bean
        static JacksonModule money() {
            return new SimpleModule("money")
                    .addSerializer(Money.class, new ValueSerializer<>() {
                        @Override
                        public void serialize(Money value, JsonGenerator out, SerializationContext context) {
                            out.writeString(value.cents() + " ct");
                        }
                    })
                    .addDeserializer(Money.class, new ValueDeserializer<>() {
                        @Override
                        public Money deserialize(JsonParser in, DeserializationContext context) {
                            return new Euros(Long.parseLong(in.getString().replace(" ct", "")));
                        }
                    });
        }

        @Idempotent(value = "context", finishWithin = "1h")
        @PostMapping("/context")
        void context(@RequestHeader("Idempotency-Key") String key) {
            work(
                    steps,
                    key,
                    () -> String.join(
                            " ",
                            orders.buyer(),
                            TENANT.get(),
                            TOKEN.get(),
                            LocaleContextHolder.getLocale().toLanguageTag(),
                            request().getMethod(),
                            request().getRequestURL(),
                            ServletUriComponentsBuilder.fromCurrentRequest()
                                    .path("/1")
                                    .toUriString(),
                            ServletUriComponentsBuilder.fromCurrentServletMapping()
                                    .toUriString()));
        }

        private static HttpServletRequest request() {
            return ((ServletRequestAttributes) RequestContextHolder.currentRequestAttributes()).getRequest();
        }

        @Idempotent(value = "header", finishWithin = "1h")
        @PostMapping("/header")
        void header(@RequestHeader("Idempotency-Key") String key) {
            work(steps, key, () -> {
                tried.add(key + " to save");
                return "for " + request().getHeader("Shop");
            });
        }

        @Idempotent(value = "cart", finishWithin = "1h")
        @PostMapping("/cart")
        void cart(@RequestHeader("Idempotency-Key") String key, @RequestBody Cart cart) {
            work(steps, key, cart::toString);
        }

        @Idempotent(value = "card", finishWithin = "1h")
        @PostMapping("/card")
        void card(@RequestHeader("Idempotency-Key") String key, @RequestBody Card card) {
            work(steps, key, card::number);
        }

        @Idempotent("outer")
        @PostMapping("/outer")
        void outer(@RequestHeader("Idempotency-Key") String key) {
            CompletableFuture.runAsync(() -> payments.pay(key), executor).join();
        }

        @Idempotent("outer")
        @PostMapping("/outer-async")
        void outerAsync(@RequestHeader("Idempotency-Key") String key) {
            courier.pay(key).join();
        }

        @ExceptionHandler
        ResponseEntity<String> failed(RuntimeException e) {
            return ResponseEntity.internalServerError().body(e.getMessage());
        }
    }

    @BeforeAll
    static void register() {
        ContextRegistry.getInstance()
                .registerThreadLocalAccessor("tenant", TENANT)
                .registerThreadLocalAccessor("accessToken", TOKEN)
                .registerThreadLocalAccessor("com.shop.auth.Holder", OTHER);
    }

    @AfterAll
    static void stop() {
        unregister();
        app.close();
        database.close();
    }

    private static void unregister() {
        List.of("tenant", "accessToken", "com.shop.auth.Holder")
                .forEach(ContextRegistry.getInstance()::removeThreadLocalAccessor);
    }

    private String awaitOrder() {
        return await().until(() -> saved.get(key), order -> order != null);
    }

    @Test
    void itHasTheLoginTheTenantTheLocaleAndTheAddressAndNoCredential() {
        assertThat(app.post("/context?access_token=s3cret")
                        .key(key)
                        .header("Accept-Language", "zh-CN")
                        .outcome())
                .isEqualTo("409 in_progress");

        assertThat(database.sql()
                        .sql("SELECT answer FROM onceguard_record WHERE answer IS NOT NULL")
                        .query((row, number) -> new String(row.getBytes(1), ISO_8859_1).replace("\0", ""))
                        .list())
                .anyMatch(row -> row.contains("ROLE_BUYER"))
                .noneMatch(row -> row.contains("s3cret"));
        String site = "http://127.0.0.1:" + app.port();
        assertThat(awaitOrder())
                .isEqualTo("ann north null zh-CN POST " + site + "/context " + site + "/context/1 " + site);
    }

    @Test
    void aHeaderIsNeverTakenForAbsent() {
        Call call = app.post("/header").key(key).header("Shop", "north");
        assertThat(call.outcome()).isEqualTo("409 in_progress");
        await().until(() -> tried.contains(key + " to save"));

        assertThat(call.onceEnded().status()).isEqualTo(200);
        assertThat(saved).containsEntry(key, "for north");
    }

    @Test
    void whatOnlyTheApplicationsMapperCarriesIsCarried() {
        app.post("/cart")
                .key(key)
                .json("{\"price\":\"1290 ct\",\"delivery\":\"2027-03-01T10:00:00Z\"}")
                .send();

        assertThat(awaitOrder())
                .isEqualTo("Cart[price=Euros[cents=1290], delivery=2027-03-01T11:00+01:00[Europe/Berlin]]");
    }

    @Test
    void aWriteOnlyFieldIsRefusedBeforeAnyEffect() {
        assertThat(app.post("/card")
                        .key(key)
                        .json("{\"number\":\"4242\"}")
                        .send()
                        .text())
                .contains("argument card", "value.number")
                .doesNotContain("4242");
        assertThat(tried).doesNotContain(key);
    }

    record Scope(String tenantId, List<String> roles) {}

    record Opaque(String tenantId, Thread owner) {}

    @Test
    void aContextValueThatNamesATenantIsCarriedOrRefused() {
        try {
            OTHER.set(new Opaque("north", Thread.currentThread()));
            assertThatThrownBy(() -> app.bean(Payments.class).pay(key))
                    .hasMessageContaining("context value com.shop.auth.Holder");

            OTHER.set(new Scope("north", List.of("buyer")));
            assertThatThrownBy(() -> app.bean(Payments.class).pay(key)).hasMessageContaining("still running");
            assertThat(awaitOrder()).isEqualTo("Scope[tenantId=north, roles=[buyer]]");
        } finally {
            OTHER.remove();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"/outer", "/outer-async"})
    void guardedWorkCannotStartItOnAnExecutor(String path) {
        assertThat(app.post(path).key(key).send().text()).contains("cannot take effect inside other guarded work");
        assertThat(tried).doesNotContain(key);
    }

    @EnableAutoConfiguration
    @Import(Payments.class)
    static class Routed {
        @Bean
        DataSource dataSource() {
            AbstractRoutingDataSource router = new AbstractRoutingDataSource() {
                @Override
                protected Object determineCurrentLookupKey() {
                    return TENANT.get();
                }
            };
            router.setTargetDataSources(Map.of("north", new DriverManagerDataSource("jdbc:h2:mem:north")));
            router.setDefaultTargetDataSource(new DriverManagerDataSource("jdbc:h2:mem:usual"));
            return router;
        }
    }

    @Test
    void anApplicationThatRoutesByTenantMustRegisterIt() {
        App.start(Routed.class, "onceguard.store=memory").close();

        unregister();
        try {
            assertThatThrownBy(() -> App.start(Routed.class, "onceguard.store=memory"))
                    .hasMessageContaining("registerThreadLocalAccessor");
        } finally {
            register();
        }
    }

    @EnableAutoConfiguration
    @RestController
    @RequiredArgsConstructor
    static class Before {
        private final Steps steps;

        @Idempotent(value = "renamed", finishWithin = "1h")
        @PostMapping("/renamed")
        void checkout(@RequestHeader("Idempotency-Key") String key) {
            work(steps, key, () -> "old");
        }

        @Idempotent(value = "swapped", finishWithin = "1h")
        @PostMapping("/swapped")
        void swapped(
                @RequestHeader("Idempotency-Key") String key, @RequestParam(defaultValue = "SAVE10") String coupon) {
            work(steps, key, () -> coupon);
        }
    }

    @EnableAutoConfiguration
    @RestController
    @RequiredArgsConstructor
    static class After {
        private final Steps steps;

        @Idempotent(value = "renamed", finishWithin = "1h")
        @PostMapping("/renamed")
        void pay(
                @RequestParam(required = false) String note,
                @RequestHeader("Idempotency-Key") String key,
                @RequestParam Optional<String> coupon,
                @RequestParam(defaultValue = "2") int copies) {
            work(steps, key, () -> note + " " + coupon + " " + copies);
        }

        @Idempotent(value = "swapped", finishWithin = "1h")
        @PostMapping("/swapped")
        void swapped(@RequestHeader("Idempotency-Key") String key, @RequestParam(required = false) String voucher) {
            work(steps, key, () -> "" + voucher);
        }
    }

    @Test
    void anOperationIsFoundByItsTypeAndANewParameterIsAbsent() {
        String other = key + " swapped";
        try (App before = App.start(
                Before.class, database.with("onceguard.key-prefix=deploy:", "onceguard.finishing.threads=0"))) {
            assertThat(List.of(
                            before.post("/renamed").key(key).outcome(),
                            before.post("/swapped").key(other).outcome()))
                    .containsOnly("409 in_progress");
        }

        try (App after = App.start(
                After.class,
                database.with("onceguard.key-prefix=deploy:", "management.endpoints.web.exposure.include=onceguard"))) {
            assertThat(awaitOrder()).isEqualTo("null Optional.empty 2");
            await().until(() -> after.get("/actuator/onceguard?type=swapped")
                    .send()
                    .json()
                    .at("/unfinished/0/needsPerson")
                    .asBoolean(false));
            assertThat(saved).doesNotContainKey(other);
        }
    }
}
