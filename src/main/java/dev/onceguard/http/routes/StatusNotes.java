package dev.onceguard.http.routes;

import dev.onceguard.Operations;
import dev.onceguard.RefusalCode;
import dev.onceguard.run.KnownTypes;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.PathItem;
import io.swagger.v3.oas.models.media.Content;
import io.swagger.v3.oas.models.media.IntegerSchema;
import io.swagger.v3.oas.models.media.MediaType;
import io.swagger.v3.oas.models.media.ObjectSchema;
import io.swagger.v3.oas.models.media.StringSchema;
import io.swagger.v3.oas.models.parameters.HeaderParameter;
import io.swagger.v3.oas.models.parameters.PathParameter;
import io.swagger.v3.oas.models.responses.ApiResponse;
import io.swagger.v3.oas.models.responses.ApiResponses;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springdoc.core.customizers.GlobalOpenApiCustomizer;
import org.springframework.util.CollectionUtils;

/** Adds {@code onceguard.status-path} to springdoc's description. */
@RequiredArgsConstructor
public final class StatusNotes implements GlobalOpenApiCustomizer {
    private static final String UNKNOWN_TYPE = "No request is guarded under that type.";

    private final String path;
    private final String header;
    private final KnownTypes known;

    @Override
    public void customise(OpenAPI api) {
        String noRecord = "The key has no record. That promises nothing, since its request may still be on its way.";
        Operation ask = operation(
                "askAboutKey",
                "Says what became of a key",
                "It never shows the body of an answer: repeat the request to get that.",
                new ApiResponses()
                        .addApiResponse("200", state("Where the operation stands."))
                        .addApiResponse(
                                "404",
                                OpenApiNotes.problem(
                                        Map.of("key_unknown", noRecord, "business_type_unknown", UNKNOWN_TYPE))));
        Operation cancel = operation(
                "cancelKey",
                "Cancels a key",
                "Only the state `cancelled` makes a new key safe.",
                new ApiResponses()
                        .addApiResponse("200", state("It is cancelled. A late request with the key gets `duplicate`."))
                        .addApiResponse("202", state("It is being undone, and will end as `cancelled`."))
                        .addApiResponse("404", OpenApiNotes.problem(Map.of("business_type_unknown", UNKNOWN_TYPE)))
                        .addApiResponse("409", state("It cannot be cancelled, and nothing has changed.")));
        api.path(path + "/{type}", new PathItem().get(ask).delete(cancel));
    }

    private Operation operation(String id, String summary, String description, ApiResponses responses) {
        return new Operation()
                .operationId(id)
                .addTagsItem("Keys")
                .summary(summary)
                .description(description)
                .addParametersItem(new PathParameter()
                        .name("type")
                        .schema(new StringSchema()._enum(known.served()))
                        .example(CollectionUtils.firstElement(known.served()))
                        .description("The business type of the guarded request."))
                .addParametersItem(new HeaderParameter()
                        .name(header)
                        .required(true)
                        .example("a-key-that-was-sent")
                        .schema(new StringSchema().maxLength(255))
                        .description("The key or token that the request had."))
                .responses(responses
                        .addApiResponse(
                                "400", OpenApiNotes.refusal(List.of(RefusalCode.KEY_MISSING, RefusalCode.KEY_INVALID)))
                        .addApiResponse("503", OpenApiNotes.refusal(List.of(RefusalCode.STORE_UNAVAILABLE))));
    }

    private static ApiResponse state(String description) {
        var state = new ObjectSchema()
                .addProperty(
                        "state",
                        new StringSchema()
                                ._enum(Stream.of(Operations.State.values())
                                        .map(Operations.State::code)
                                        .toList()))
                .addProperty(
                        "status",
                        new IntegerSchema().description("The status of the stored response, if there is one."))
                .addProperty("location", new StringSchema().description("Its Location, if it has one."));
        return new ApiResponse()
                .description(description)
                .content(new Content().addMediaType("application/json", new MediaType().schema(state)));
    }
}
