package dev.onceguard.service.lab.pay;

import dev.onceguard.http.OutcomeHeaders;
import dev.onceguard.service.lab.pay.PaymentHistory.How;
import dev.onceguard.service.lab.pay.PaymentHistory.Line;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.UUID;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.web.servlet.FilterRegistration;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;
import org.springframework.web.util.ContentCachingResponseWrapper;
import tools.jackson.databind.json.JsonMapper;

/** Stands between a customer and the checkout, outside the guard. It notes each answer in the payment's history, and may lose one. */
@Component
@FilterRegistration(urlPatterns = "/lab/checkout/*", order = 0)
@ConditionalOnBooleanProperty(name = "onceguard.lab.enabled", matchIfMissing = true)
@RequiredArgsConstructor
class Network extends OncePerRequestFilter {
    private final LabShop shop;

    /** The checkout refuses any other key. */
    @Override
    protected boolean shouldNotFilter(HttpServletRequest request) {
        return !String.valueOf(request.getHeader(CheckoutController.KEY))
                .matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        ContentCachingResponseWrapper answer = new ContentCachingResponseWrapper(response);
        PaymentHistory history;
        PaymentHistory.REQUEST.set("client " + UUID.randomUUID());
        try {
            history = shop.history(UUID.fromString(request.getHeader(CheckoutController.KEY)));
            chain.doFilter(request, answer);
        } finally {
            PaymentHistory.REQUEST.remove();
        }
        if (answer.containsHeader(OutcomeHeaders.REPLAYED)) {
            history.add(new Line("wholeAnswer", How.REPLAYED, false, ""));
        }
        boolean lost = Fault.ANSWER_LOST.name().equals(request.getParameter("fault"))
                && answer.getStatus() < 400
                && !history.has("answer", How.LOST);
        How how = lost ? How.LOST : history.has("customer", How.LEFT) ? How.UNHEARD : How.SENT;
        history.add(
                new Line("answer", how, answer.getStatus() >= 400, (answer.getStatus() + " " + code(answer)).strip()));
        if (lost) {
            cutHalfway(answer, response);
        } else {
            answer.copyBodyToResponse();
        }
    }

    private static String code(ContentCachingResponseWrapper answer) {
        return String.valueOf(answer.getContentType()).startsWith(MediaType.APPLICATION_PROBLEM_JSON_VALUE)
                ? JsonMapper.shared()
                        .readTree(answer.getContentAsByteArray())
                        .path("code")
                        .asString("")
                : "";
    }

    /** If no byte had come, the browser would send the request again by itself, and the client would never see the loss. */
    private static void cutHalfway(ContentCachingResponseWrapper answer, HttpServletResponse response)
            throws IOException {
        response.setHeader(HttpHeaders.CONNECTION, "close");
        response.setContentLength(answer.getContentSize());
        response.getOutputStream().write(answer.getContentAsByteArray(), 0, answer.getContentSize() / 2);
        response.flushBuffer();
    }
}
