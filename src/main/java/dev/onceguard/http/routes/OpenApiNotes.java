package dev.onceguard.http.routes;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Idempotent;
import dev.onceguard.Operations;
import dev.onceguard.RefusalCode;
import dev.onceguard.http.OutcomeHeaders;
import dev.onceguard.http.RefusalResponse;
import dev.onceguard.method.GuardedMethod;
import dev.onceguard.run.Statuses;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.PathItem;
import io.swagger.v3.oas.models.headers.Header;
import io.swagger.v3.oas.models.media.BooleanSchema;
import io.swagger.v3.oas.models.media.Content;
import io.swagger.v3.oas.models.media.IntegerSchema;
import io.swagger.v3.oas.models.media.MediaType;
import io.swagger.v3.oas.models.media.ObjectSchema;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.media.StringSchema;
import io.swagger.v3.oas.models.parameters.HeaderParameter;
import io.swagger.v3.oas.models.responses.ApiResponse;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springdoc.core.customizers.GlobalOpenApiCustomizer;
import org.springdoc.core.customizers.GlobalOperationCustomizer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.PathContainer;
import org.springframework.web.method.HandlerMethod;

/** Adds the key's header and the refusals to guarded operations in springdoc's description. */
@RequiredArgsConstructor
public final class OpenApiNotes implements GlobalOperationCustomizer, GlobalOpenApiCustomizer {
    /** springdoc gives an operation's handler first and its path later, and a rule needs both. */
    private static final String HANDLER = "x-onceguard-handler";

    private final Map<String, HandlerMethod> seen = new ConcurrentHashMap<>();
    private final GuardedHandlers handlers;
    private final String header;

    @Override
    public Operation customize(Operation operation, HandlerMethod handler) {
        GuardedMethod annotated = handlers.annotated(handler);
        if (annotated != null) {
            describe(operation, annotated.annotation());
        } else if (!handlers.covers(handler).isEmpty()) {
            seen.put(handler.toString(), handler);
            operation.addExtension(HANDLER, handler.toString());
        }
        return operation;
    }

    @Override
    public void customise(OpenAPI api) {
        requireNonNullElse(api.getPaths(), Map.<String, PathItem>of())
                .forEach((path, item) -> item.readOperationsMap().forEach((method, operation) -> {
                    Object name = operation.getExtensions() == null
                            ? null
                            : operation.getExtensions().remove(HANDLER);
                    HandlerMethod handler = seen.get(String.valueOf(name));
                    GuardedMethod guarded = handler == null
                            ? null
                            : handlers.find(handler, method.name(), () -> PathContainer.parsePath(path));
                    if (guarded != null) {
                        describe(operation, guarded.annotation());
                    }
                }));
    }

    private void describe(Operation operation, Idempotent annotation) {
        boolean declared = operation.getParameters() != null
                && operation.getParameters().stream()
                        .anyMatch(parameter -> header.equalsIgnoreCase(parameter.getName()));
        if (annotation.key().isEmpty() && annotation.debounce().isEmpty() && !declared) {
            operation.addParametersItem(new HeaderParameter()
                    .name(header)
                    .required(annotation.required())
                    .schema(new StringSchema().maxLength(255))
                    .description(
                            annotation.token()
                                    ? "A token issued for " + annotation.value() + ". Send the same one on a retry."
                                    : "A random key for this operation. Send the same one on a retry."));
        }
        if (annotation.replayFor().length > 0) {
            String note = "A response with the status " + String.join(" or ", annotation.replayFor())
                    + " is final: a retry with the same key gets it again. Only a refusal, which has a `code`, is not kept.";
            operation.setDescription(
                    operation.getDescription() == null ? note : operation.getDescription() + "\n\n" + note);
        }
        Statuses kept = new Statuses(List.of(annotation.replayFor()));
        operation.getResponses().forEach((status, response) -> {
            if (status.matches("[23]..") || (status.matches("\\d+") && kept.contains(Integer.parseInt(status)))) {
                response.addHeaderObject(
                        OutcomeHeaders.OUTCOME,
                        header(
                                new StringSchema()._enum(List.of("done", "failed", "unknown")),
                                "Present if the work ran for this request: whether its effect stands."));
                response.addHeaderObject(
                        OutcomeHeaders.REPLAYED,
                        header(
                                new BooleanSchema(),
                                "Present if this is the stored answer of an earlier request, and nothing ran now."));
            }
        });
        Stream.of(RefusalCode.values())
                .filter(code -> code != RefusalCode.BUSINESS_TYPE_UNKNOWN
                        && code != RefusalCode.TOO_MANY_TOKENS
                        && (code != RefusalCode.TOKEN_INVALID || annotation.token()))
                .collect(Collectors.groupingBy(RefusalResponse::statusOf, TreeMap::new, Collectors.toList()))
                .forEach((status, codes) -> operation.getResponses().putIfAbsent(status.toString(), refusal(codes)));
    }

    static ApiResponse refusal(List<RefusalCode> codes) {
        ApiResponse response =
                problem(codes.stream().collect(Collectors.toMap(RefusalCode::code, RefusalCode::description)));
        return codes.stream().noneMatch(code -> new IdempotencyException(code).retryable())
                ? response
                : response.addHeaderObject(
                        HttpHeaders.RETRY_AFTER,
                        header(
                                new IntegerSchema(),
                                "The seconds to wait before a retry with the same key. Present if `retryable` is true."));
    }

    private static Header header(Schema<?> schema, String description) {
        return new Header().schema(schema).description(description);
    }

    /** Each code with what it means. */
    static ApiResponse problem(Map<String, String> meanings) {
        List<String> codes = meanings.keySet().stream().sorted().toList();

        var problem = new ObjectSchema()
                .addProperty("title", new StringSchema())
                .addProperty("status", new IntegerSchema())
                .addProperty("error", new StringSchema())
                .addProperty("detail", new StringSchema())
                .addProperty("code", new StringSchema()._enum(codes))
                .addProperty("retryable", new BooleanSchema());
        if (codes.contains(RefusalCode.DUPLICATE.code())) {
            problem.addProperty(
                    "state",
                    new StringSchema()
                            ._enum(List.of(Operations.State.CANCELLED.code()))
                            .description("Present if the key was cancelled, so that a new one is safe."));
        }
        return new ApiResponse()
                .description(codes.stream()
                        .map(code -> "`" + code + "`: " + meanings.get(code))
                        .collect(Collectors.joining("\n\n")))
                .content(new Content().addMediaType("application/problem+json", new MediaType().schema(problem)));
    }
}
