package dev.onceguard.service;

import dev.onceguard.RefusalCode;
import dev.onceguard.TokenResult;
import dev.onceguard.service.lab.Lab;
import dev.onceguard.service.lab.RacePlan;
import dev.onceguard.service.lab.RaceReport;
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
@RequiredArgsConstructor
public class IdempotentController {
    private final TokenGate tokenGate;
    private final Optional<Lab> lab;

    /** These GETs have effects, so no cache may answer for them. */
    @ModelAttribute
    void forbidCaching(HttpServletResponse response) {
        response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
    }

    @GetMapping("/generatorToken")
    ResponseEntity<TokenResult> generatorToken(
            @RequestParam(required = false) @Nullable String businessType,
            @RequestParam(defaultValue = "lua") String strategy) {
        return ResponseEntity.ok()
                .contentType(MediaType.APPLICATION_JSON)
                .body(new TokenResult(gate(strategy).issue(businessType)));
    }

    @GetMapping("/testInterface")
    ResponseEntity<String> testInterface(
            HttpServletRequest request, @RequestParam(defaultValue = "lua") String strategy) {
        Parameters parameters = new Parameters(request);
        StandInWork work = new StandInWork(parameters.workMillis(), parameters.flag("fail"));
        gate(strategy).pass(parameters.token(), work);
        return ResponseEntity.ok().contentType(MediaType.TEXT_PLAIN).body("success");
    }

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
    ProblemDetail labStoreFailed() {
        ProblemDetail problem = ProblemDetail.forStatusAndDetail(
                HttpStatus.SERVICE_UNAVAILABLE, "The lab cannot reach Redis or its database.");
        problem.setProperties(Map.of("code", RefusalCode.STORE_UNAVAILABLE.code(), "retryable", true));
        return problem;
    }
}
