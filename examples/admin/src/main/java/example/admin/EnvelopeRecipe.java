package example.admin;

import dev.onceguard.CallerResolver;
import dev.onceguard.FailureClassifier;
import dev.onceguard.web.RefusalRenderer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.ResponseEntity;

/** Teaches the guard this application's users and envelopes. */
@Configuration
class EnvelopeRecipe {
    @Bean
    CallerResolver callers() {
        return Login.USER::get;
    }

    /** A failed envelope frees the key or token, although its status is 200. */
    @Bean
    FailureClassifier failedEnvelopes() {
        return (businessType, returned) -> returned instanceof Envelope envelope && envelope.code() != 200;
    }

    @Bean
    RefusalRenderer refusalsAsEnvelopes() {
        return (refusal, problem, request) -> ResponseEntity.ok(new Envelope(problem.getStatus(), problem.getDetail()));
    }
}
