package dev.onceguard.service;

import static java.util.Objects.requireNonNull;

import io.swagger.v3.oas.models.Components;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.headers.Header;
import io.swagger.v3.oas.models.info.Info;
import io.swagger.v3.oas.models.links.Link;
import io.swagger.v3.oas.models.media.BooleanSchema;
import io.swagger.v3.oas.models.media.Content;
import io.swagger.v3.oas.models.media.IntegerSchema;
import io.swagger.v3.oas.models.media.MediaType;
import io.swagger.v3.oas.models.media.ObjectSchema;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.media.StringSchema;
import io.swagger.v3.oas.models.parameters.Parameter;
import io.swagger.v3.oas.models.parameters.QueryParameter;
import io.swagger.v3.oas.models.responses.ApiResponse;
import io.swagger.v3.oas.models.responses.ApiResponses;
import io.swagger.v3.oas.models.tags.Tag;
import java.math.BigDecimal;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.springdoc.core.customizers.OpenApiCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.HttpHeaders;

/** What Swagger UI shows beyond each route's own annotations: the title, shared parameters, links and the form of errors. */
@Configuration(proxyBeanMethods = false)
class OpenApiConfiguration {
    private static final String INVALID = "`parameter_invalid`: The value named in `parameter` is wrong.";

    private static final Pattern RETRYABLE = Pattern.compile("`(too_many_tokens|store_unavailable|in_progress)`");

    @Bean
    OpenAPI openApi() {
        Components components = new Components();
        List.of(
                        number("workMillis", 1000, 0, 10_000, "How long the stand-in work takes."),
                        number("tokens", 4, 1, 1000, "How many tokens to issue."),
                        number("requests", 10, 1, 10_000, "How many requests share them. At least `tokens`."),
                        number("threads", 8, 1, 128, "How many requests run at once."))
                .forEach(parameter -> components.addParameters(parameter.getName(), parameter));
        return new OpenAPI()
                .info(new Info()
                        .title("Onceguard")
                        .version("1")
                        .description("Operations that run once, however often they are submitted. Start with"
                                + " **Issue a token**. Tokens and order ids come from earlier answers, and every"
                                + " other field is filled in."))
                .components(components);
    }

    /** Swagger UI will not send a required field of the type "string or null", which a nullable argument gets. */
    @Bean
    OpenApiCustomizer businessTypeIsAString() {
        return api -> requireNonNull(api.getPaths().get("/idempotent/generatorToken")).getGet().getParameters().stream()
                .filter(parameter -> "businessType".equals(parameter.getName()))
                .forEach(parameter -> parameter.setSchema(new StringSchema()));
    }

    /** These are read through {@link Parameters}, where springdoc cannot see them. */
    private static Parameter number(String name, int absent, int least, int most, String description) {
        return new QueryParameter()
                .name(name)
                .description(description)
                .schema(new IntegerSchema()
                        ._default(absent)
                        .minimum(BigDecimal.valueOf(least))
                        .maximum(BigDecimal.valueOf(most)));
    }

    /** A token or an order's id can have no fixed example, so a link says which answer it is copied from. */
    @Bean
    OpenApiCustomizer links() {
        return api -> {
            Operation issue = requireNonNull(api.getPaths().get("/idempotent/generatorToken"))
                    .getGet();
            ApiResponse token = requireNonNull(issue.getResponses().get("200"));
            token.addLink("spend", link("token", "testInterface", "token"));
            token.addLink("order", link("token", "createOrder", "Idempotency-Key"));
            Operation place = requireNonNull(api.getPaths().get("/orders")).getPost();
            ApiResponse order = requireNonNull(place.getResponses().get("201"));
            order.addLink("pay", link("id", "payOrder", "id"));
            order.addLink("read", link("id", "getOrder", "id"));
        };
    }

    private static Link link(String member, String operation, String parameter) {
        return new Link().operationId(operation).addParameter(parameter, "$response.body#/" + member);
    }

    @Bean
    OpenApiCustomizer sectionsAndErrors() {
        return api -> {
            // In the order in which a visitor needs them.
            api.setTags(List.of(
                    new Tag().name("Tokens").description("Issue a token, spend it once, and race for it."),
                    new Tag().name("Orders").description("An order needs a token, and a payment a key of your own."),
                    new Tag().name("Stand-in provider").description("What payments charge. It moves no money.")));
            api.getComponents().addSchemas("Problem", problem());
            api.getPaths().values().forEach(path -> path.readOperations().forEach(OpenApiConfiguration::addErrors));
        };
    }

    /** Every route takes input that can be wrong, and every error is a problem document. */
    private static void addErrors(Operation operation) {
        TreeMap<String, ApiResponse> responses = new TreeMap<>(operation.getResponses());
        responses.merge(
                "400",
                new ApiResponse().description(INVALID),
                (own, invalid) -> invalid.description(own.getDescription() + "\n\n" + INVALID));
        if (operation.getRequestBody() != null) {
            responses.put("415", new ApiResponse().description("The body is not `application/json`."));
        }
        responses.values().stream()
                .filter(error -> RETRYABLE.matcher(error.getDescription()).find())
                .filter(error -> error.getHeaders() == null)
                .forEach(error -> error.addHeaderObject(
                        HttpHeaders.RETRY_AFTER,
                        new Header().description("Seconds to wait.").schema(new IntegerSchema())));
        Content problem = new Content()
                .addMediaType("application/problem+json", new MediaType().schema(new Schema<>().$ref("Problem")));
        responses.tailMap("400").values().forEach(error -> error.setContent(problem));
        operation.setResponses(new ApiResponses());
        operation.getResponses().putAll(responses);
    }

    private static Schema<?> problem() {
        return new ObjectSchema()
                .addProperty("title", new StringSchema())
                .addProperty("status", new IntegerSchema())
                .addProperty("error", new StringSchema())
                .addProperty("detail", new StringSchema())
                .addProperty("code", new StringSchema().description("Names a refusal. Other errors have none."))
                .addProperty("retryable", new BooleanSchema())
                .addProperty("parameter", new StringSchema());
    }
}
