package dev.onceguard.service;

import dev.onceguard.RefusalCode;
import dev.onceguard.TokenResult;
import dev.onceguard.service.lab.Lab;
import dev.onceguard.service.lab.RacePlan;
import dev.onceguard.service.lab.RaceReport;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.enums.ParameterIn;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Map;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.TransactionException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Issues tokens, spends them, and races them. */
@RestController
@RequestMapping("/idempotent")
@Tag(name = "Tokens")
@RequiredArgsConstructor
public class IdempotentController {
    private static final String STRATEGY =
            "`lua` is Onceguard's own, and the lab has rivals such as `unguarded` and `row-lock`. Spend a token with the strategy that issued it.";

    private final TokenGate tokenGate;
    private final Optional<Lab> lab;

    /** These GETs have effects, so no cache may answer for them. */
    @ModelAttribute
    void forbidCaching(HttpServletResponse response) {
        response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
    }

    @Operation(summary = "Issue a token")
    @Parameter(
            name = "businessType",
            required = true,
            example = "create_order",
            description = "`create_order`, `pay_order` or a type in `onceguard.business-types`.")
    @Parameter(name = "strategy", description = STRATEGY)
    @ApiResponse(responseCode = "200", description = "A token that can be spent once.")
    @ApiResponse(
            responseCode = "400",
            description = "`business_type_unknown`: The business type is missing or unknown.")
    @ApiResponse(responseCode = "429", description = "`too_many_tokens`: Try again shortly.")
    @ApiResponse(responseCode = "503", description = "`store_unavailable`: Try again shortly.")
    @GetMapping("/generatorToken")
    ResponseEntity<TokenResult> generatorToken(
            @RequestParam(required = false) @Nullable String businessType,
            @RequestParam(defaultValue = "lua") String strategy) {
        return ResponseEntity.ok()
                .contentType(MediaType.APPLICATION_JSON)
                .body(new TokenResult(gate(strategy).issue(businessType)));
    }

    @Operation(
            summary = "Spend a token on stand-in work",
            description = "Execute it twice: the second time is refused.")
    @Parameter(
            name = "token",
            in = ParameterIn.QUERY,
            required = true,
            schema = @Schema(type = "string"),
            description =
                    "Paste one from **Issue a token**. It may travel in the header `token` or `Idempotency-Key` instead.")
    @Parameter(ref = "workMillis")
    @Parameter(
            name = "fail",
            in = ParameterIn.QUERY,
            schema = @Schema(type = "boolean", defaultValue = "false"),
            description = "Makes the work fail, which puts the token back.")
    @Parameter(name = "strategy", description = STRATEGY)
    @ApiResponse(
            responseCode = "200",
            description = "The work ran.",
            content = @Content(mediaType = "text/plain", schema = @Schema(type = "string", example = "success")))
    @ApiResponse(
            responseCode = "400",
            description =
                    "`key_missing`, `key_invalid` or `token_invalid`: Send one token that was issued and has not expired.")
    @ApiResponse(responseCode = "409", description = "`duplicate`: The token is spent.")
    @ApiResponse(responseCode = "500", description = "The work failed, as `fail` asked.")
    @ApiResponse(responseCode = "503", description = "`store_unavailable`: Try again shortly.")
    @GetMapping("/testInterface")
    ResponseEntity<String> testInterface(
            HttpServletRequest request, @RequestParam(defaultValue = "lua") String strategy) {
        Parameters parameters = new Parameters(request);
        StandInWork work = new StandInWork(parameters.workMillis(), parameters.flag("fail"));
        gate(strategy).pass(parameters.token(), work);
        return ResponseEntity.ok().contentType(MediaType.TEXT_PLAIN).body("success");
    }

    @Operation(
            summary = "Race requests for tokens",
            description = "The load test. It issues its own tokens, and counts how often each one's work ran.")
    @Parameter(ref = "tokens")
    @Parameter(ref = "requests")
    @Parameter(ref = "threads")
    @Parameter(ref = "workMillis")
    @Parameter(name = "strategy", description = STRATEGY)
    @ApiResponse(responseCode = "200", description = "What the race did.")
    @ApiResponse(responseCode = "404", description = "The lab is switched off.")
    @ApiResponse(responseCode = "409", description = "`in_progress`: Another race is running.")
    @ApiResponse(
            responseCode = "429",
            description = "`too_many_tokens`: The race needs tokens faster than the limit allows.")
    @ApiResponse(
            responseCode = "503",
            description = "The race ran out of time. Or `store_unavailable`: The lab cannot reach its store.")
    @GetMapping("/testInterface2")
    ResponseEntity<RaceReport> testInterface2(
            HttpServletRequest request, @RequestParam(defaultValue = "lua") String strategy)
            throws InterruptedException {
        Lab present = lab.orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
        return ResponseEntity.ok()
                .contentType(MediaType.APPLICATION_JSON)
                .body(present.race(RacePlan.from(strategy, new Parameters(request))));
    }

    private Gate gate(String strategy) {
        return strategy.equals("lua")
                ? tokenGate
                : lab.orElseThrow(() -> Parameters.invalid("strategy", "must be lua, as the lab is off"))
                        .gate(strategy);
    }

    /** The lab's strategies use Redis and the database directly. Their errors can quote a token, so they are not logged. */
    @ExceptionHandler({DataAccessException.class, TransactionException.class})
    ProblemDetail labStoreFailed(HttpServletResponse response) {
        response.setHeader(HttpHeaders.RETRY_AFTER, "1");
        ProblemDetail problem = ProblemDetail.forStatusAndDetail(
                HttpStatus.SERVICE_UNAVAILABLE, "The lab cannot reach Redis or its database.");
        problem.setProperties(Map.of("code", RefusalCode.STORE_UNAVAILABLE.code(), "retryable", true));
        return problem;
    }
}
