package dev.onceguard.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.SharedRedis;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Uses the service as a visitor to Swagger UI does, who knows nothing but its description. */
@Tag("full")
class OpenApiTest {
    @AutoClose
    static final App service = App.start(OnceguardApplication.class, SharedRedis.property());

    static final JsonNode api = service.get("/v3/api-docs").send().json();

    record Route(String method, String path, JsonNode operation) {
        String id() {
            return operation.get("operationId").asString();
        }

        @Override
        public String toString() {
            return method + " " + path;
        }
    }

    static List<Route> routes() {
        List<Route> routes = new ArrayList<>();
        api.get("paths")
                .forEachEntry((path, item) -> item.forEachEntry((method, operation) ->
                        routes.add(new Route(method.toUpperCase(Locale.ROOT), path, operation))));
        return routes;
    }

    private static Route route(String id) {
        return routes().stream()
                .filter(route -> route.id().equals(id))
                .findFirst()
                .orElseThrow();
    }

    private static JsonNode resolve(JsonNode node) {
        return node.has("$ref") ? api.at(node.get("$ref").asString().substring(1)) : node;
    }

    /** What Swagger UI fills a field with. */
    private static JsonNode example(JsonNode field) {
        return List.of("/example", "/schema/example", "/schema/default").stream()
                .map(field::at)
                .filter(value -> !value.isMissingNode())
                .findFirst()
                .orElse(null);
    }

    /** A token or an id can have no fixed example. The description links to the answer that it is copied from. */
    private static Map<String, String> copiedFromEarlierAnswers(Route route) {
        Map<String, String> values = new HashMap<>();
        for (Route earlier : routes()) {
            earlier.operation().findValues("links").stream()
                    .flatMap(JsonNode::valueStream)
                    .filter(link -> link.get("operationId").asString().equals(route.id()))
                    .forEach(link -> {
                        JsonNode answer = call(earlier, Map.of()).send().json();
                        link.get("parameters")
                                .forEachEntry((name, source) -> values.put(
                                        name,
                                        answer.at(source.asString().replace("$response.body#", ""))
                                                .asString()));
                    });
        }
        return values;
    }

    private static Call call(Route route, Map<String, String> typedIn) {
        Map<String, String> values = copiedFromEarlierAnswers(route);
        values.putAll(typedIn);
        String path = route.path();
        StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
        Map<String, String> headers = new HashMap<>();
        for (JsonNode each : route.operation().path("parameters")) {
            JsonNode parameter = resolve(each);
            String name = parameter.get("name").asString();
            assertThat(parameter.at("/schema/type").isString())
                    .as("%s has one type, as Swagger UI needs", name)
                    .isTrue();
            assertThat(values.containsKey(name) || example(parameter) != null)
                    .as("%s has a value for %s", route, name)
                    .isTrue();
            String value = values.containsKey(name)
                    ? values.get(name)
                    : example(parameter).asString();
            switch (parameter.get("in").asString()) {
                case "path" -> path = path.replace("{" + name + "}", value);
                case "header" -> headers.put(name, value);
                default -> query.add(name + "=" + value);
            }
        }
        Call call = Call.to(service.port(), route.method(), path + query);
        for (Map.Entry<String, String> header : headers.entrySet()) {
            call = call.header(header.getKey(), header.getValue());
        }
        if (!route.operation().has("requestBody")) {
            return call;
        }
        ObjectNode body = JsonMapper.shared().createObjectNode();
        bodySchema(route).get("properties").forEachEntry((name, field) -> body.set(name, example(field)));
        return call.json(body.toString());
    }

    private static JsonNode bodySchema(Route route) {
        return resolve(route.operation().at("/requestBody/content/application~1json/schema"));
    }

    private static void assertDocumented(Route route, Reply reply) {
        JsonNode responses = route.operation().get("responses");
        String status = String.valueOf(reply.status());
        assertThat(responses.propertyNames()).contains(status);
        if (!reply.text().isEmpty()) {
            assertThat(responses.get(status).path("content").propertyNames())
                    .containsExactly(reply.header("Content-Type").split(";", -1)[0]);
        }
        if (reply.status() >= 400 && reply.json().has("code")) {
            assertThat(responses.get(status).get("description").asString())
                    .contains(reply.json().get("code").asString());
        }
    }

    @ParameterizedTest
    @MethodSource("routes")
    void everyRouteSucceedsWithItsOwnExamples(Route route) {
        if (route.id().equals("askAboutKey")) {
            // Nothing has become of the example's key until then.
            call(route("cancelKey"), Map.of()).send();
        }

        Reply reply = call(route, Map.of()).send();
        assertThat(reply.status()).as(reply.text()).isBetween(200, 299);
        assertDocumented(route, reply);
        assertThat(route.operation().path("summary").asString("")).isNotBlank();
    }

    @ParameterizedTest
    @CsvSource({
        "generatorToken, businessType, nothing, 400 business_type_unknown",
        "generatorToken, strategy, nothing, 400 parameter_invalid",
        "testInterface, token, '', 400 key_missing",
        "testInterface, fail, true, 500",
        "testInterface2, threads, 0, 400 parameter_invalid",
        "createOrder, Idempotency-Key, create_order:0123456789abcdef0123456789abcdee, 400 token_invalid",
        "payOrder, id, 00000000-0000-0000-0000-000000000000, 404",
        "getOrder, id, 00000000-0000-0000-0000-000000000000, 404",
        "getOrder, id, nothing, 400 parameter_invalid",
        "payOrder, id, nothing, 400 parameter_invalid",
        "charge, amount, much, 400 parameter_invalid",
        "find, Idempotency-Key, ffffffffffffffffffffffffffffffff, 204",
        "askAboutKey, Idempotency-Key, unheard-of, 404 key_unknown",
        "cancelKey, type, nothing, 404 business_type_unknown",
        "delay, millis, -1, 400 parameter_invalid"
    })
    void aChangedFieldGetsADocumentedAnswer(String id, String field, String value, String outcome) {
        Map<String, String> typedIn = new HashMap<>(Map.of("workMillis", "0"));
        if (id.equals("payOrder")) {
            typedIn.put("Idempotency-Key", UUID.randomUUID().toString());
        }
        typedIn.put(field, value);
        Reply reply = call(route(id), typedIn).send();
        assertThat(reply.outcome()).isEqualTo(outcome);
        assertDocumented(route(id), reply);
    }

    @Test
    void aMissingParameterOrHeaderIsNamed() {
        assertThat(List.of("/stand-in-provider/charges/count", "/stand-in-provider/charges"))
                .map(path -> service.get(path).send())
                .map(reply ->
                        reply.outcome() + " " + reply.json().path("parameter").asString(""))
                .containsExactly("400 parameter_invalid reference", "400 parameter_invalid Idempotency-Key");
    }

    @Test
    void theHeadersOfAReplayAndOfARefusalAreDescribed() {
        JsonNode responses = route("createOrder").operation().get("responses");
        assertThat(responses.at("/201/headers").propertyNames())
                .containsExactlyInAnyOrder("Idempotent-Outcome", "Idempotent-Replayed", "Location");
        assertThat(responses.at("/409/headers").propertyNames()).containsExactly("Retry-After");
        assertThat(responses.at("/503/headers").propertyNames()).containsExactly("Retry-After");
        assertThat(List.of(
                        route("generatorToken").operation().at("/responses/429/headers"),
                        route("generatorToken").operation().at("/responses/503/headers"),
                        route("testInterface").operation().at("/responses/503/headers"),
                        route("testInterface2").operation().at("/responses/409/headers")))
                .allMatch(headers -> headers.has("Retry-After"));
        assertThat(responses.get("422").has("headers")).isFalse();
        assertThat(route("payOrder").operation().at("/responses/504").has("headers"))
                .isFalse();
    }

    @Test
    void theDescriptionHasATitleAndMarksWhatIsRequired() {
        assertThat(api.at("/info/title").asString()).isEqualTo("Onceguard");
        assertThat(bodySchema(route("createOrder")).get("required"))
                .map(JsonNode::asString)
                .containsExactlyInAnyOrder("item", "quantity");
        assertThat(bodySchema(route("payOrder")).get("required"))
                .map(JsonNode::asString)
                .containsExactly("amount");
        assertThat(required("generatorToken")).containsExactly("businessType");
        assertThat(required("testInterface")).containsExactly("token");
        assertThat(required("payOrder")).containsExactlyInAnyOrder("id", "Idempotency-Key");
        assertThat(route("payOrder").operation().get("responses").propertyNames())
                .contains("504")
                .doesNotContain("200");
    }

    private static List<String> required(String id) {
        return route(id)
                .operation()
                .get("parameters")
                .valueStream()
                .filter(parameter -> parameter.path("required").asBoolean(false))
                .map(parameter -> parameter.get("name").asString())
                .toList();
    }
}
