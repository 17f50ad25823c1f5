package dev.onceguard.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;

/** The answer that {@link HttpContract} asks of a route. */
public final class ContractAnswers {
    private ContractAnswers() {}

    /** It blocks for as long as the request's script says. */
    public static ResponseEntity<byte[]> run(HttpHeaders request, String body) {
        String wrapper = request.getFirst("Wrapped-Refusal");
        if (wrapper != null) {
            IdempotencyException nested = new IdempotencyException(RefusalCode.STORE_UNAVAILABLE);
            throw wrapper.equals("handled") ? new IllegalStateException(nested) : new RuntimeException(nested);
        }
        int run = Job.named(String.valueOf(request.getFirst("Job"))).run(request.getFirst("Script"));
        return ResponseEntity.status(Integer.parseInt(requireNonNullElse(request.getFirst("Status"), "201")))
                .header("Location", "/orders/" + run)
                .header("Set-Cookie", "session=" + run)
                .header("Content-Type", "text/plain;charset=UTF-8")
                .body((run + ":" + body).getBytes(UTF_8));
    }

    /** The properties that guard the contract's routes. */
    public static String[] properties(String... more) {
        List<String> rules = List.of(
                "/patient|wait-for=20s",
                "/kept|replay-for=402",
                "/rejecting|on-duplicate=reject",
                "/optional|required=false",
                "/orders,/upload,/large|required=true",
                "/failing|replay-for=5xx");
        Stream<String> routes = IntStream.range(0, rules.size()).boxed().flatMap(i -> {
            String[] rule = rules.get(i).split("\\|", 2);
            return Stream.of("type=contract", "paths=" + rule[0], rule[1])
                    .map(property -> "onceguard.routes[" + i + "]." + property);
        });
        return Stream.of(
                        routes,
                        Stream.of("onceguard.limits.request-size=1MB", "onceguard.status-path=status/"),
                        Stream.of(more))
                .flatMap(Function.identity())
                .toArray(String[]::new);
    }
}
