package dev.onceguard.web;

import dev.onceguard.IdempotencyException;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;

/** A bean of this type answers refusals in the application's own form, in place of the problem response. */
@FunctionalInterface
public interface RefusalRenderer {
    /**
     * Returns the response to send. Its body is written by the application's message converters, as JSON unless it
     * names a content type.
     *
     * @param refusal why the work did not start
     * @param problem the default answer: its status, and its detail in the client's language
     * @param request the refused request
     */
    ResponseEntity<?> render(IdempotencyException refusal, ProblemDetail problem, HttpServletRequest request);
}
