package dev.onceguard.service;

import dev.onceguard.TokenResult;
import dev.onceguard.service.lab.LoadTest;
import dev.onceguard.service.lab.RacePlan;
import dev.onceguard.service.lab.RaceReport;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Issues tokens, spends them, and races them. */
@RestController
@RequestMapping("/idempotent")
@RequiredArgsConstructor
public class IdempotentController {
    private final TokenGate gate;
    private final LoadTest loadTest;

    /** These GETs have effects, so no cache may answer for them. */
    @ModelAttribute
    void forbidCaching(HttpServletResponse response) {
        response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
    }

    @GetMapping("/generatorToken")
    ResponseEntity<TokenResult> generatorToken(@RequestParam(required = false) @Nullable String businessType) {
        return ResponseEntity.ok()
                .contentType(MediaType.APPLICATION_JSON)
                .body(new TokenResult(gate.issue(businessType)));
    }

    @GetMapping("/testInterface")
    ResponseEntity<String> testInterface(HttpServletRequest request) {
        Parameters parameters = new Parameters(request);
        StandInWork work = new StandInWork(parameters.workMillis(), parameters.flag("fail"));
        gate.pass(parameters.token(), work);
        return ResponseEntity.ok().contentType(MediaType.TEXT_PLAIN).body("success");
    }

    @GetMapping("/testInterface2")
    ResponseEntity<RaceReport> testInterface2(HttpServletRequest request) throws InterruptedException {
        return ResponseEntity.ok()
                .contentType(MediaType.APPLICATION_JSON)
                .body(loadTest.run(RacePlan.from(new Parameters(request))));
    }
}
