package dev.onceguard.formats;

import dev.onceguard.OnCrash;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/**
 * The work of all samples, and its books. In an instance that writes samples it follows a script, such as "charge=timeout", and
 * its results begin with "old". In one that opens them nothing goes wrong, and they begin with "new".
 */
@RestController
class Work {
    /** @param padding how many spaces follow the first step's result */
    record Cart(String item, int lines, int padding) {}

    static class Declined extends RuntimeException {}

    /** A decline whose answer is kept. */
    static final class Blocked extends Declined {}

    private final Map<String, List<String>> books = new ConcurrentHashMap<>();
    private final Map<String, CompletableFuture<Boolean>> gates = new ConcurrentHashMap<>();
    private final Steps steps;
    private final boolean writing;

    Work(Steps steps, @Value("${sample.writing:false}") boolean writing) {
        this.steps = steps;
        this.writing = writing;
    }

    /** Each effect, as what it was and its derived key. */
    @GetMapping("/effects")
    List<String> effects(@RequestHeader String sample) {
        return books.computeIfAbsent(sample, name -> new CopyOnWriteArrayList<>());
    }

    @GetMapping("/waiting")
    boolean waiting(@RequestHeader String sample) {
        return gate(sample).getNumberOfDependents() > 0;
    }

    @PostMapping("/open")
    void open(@RequestHeader String sample) {
        gate(sample).complete(true);
    }

    private CompletableFuture<Boolean> gate(String name) {
        return gates.computeIfAbsent(name, absent -> new CompletableFuture<>());
    }

    String effect(String sample, String script, String name, String detail) {
        effects(sample).add(name + " " + detail);
        reach(sample, script, name);
        return (writing ? "old " : "new ") + detail;
    }

    /** Its receipt is the item and each step's result. Only "reserve" may be called again, and "ship" is never undone. */
    String checkout(String sample, String script, Cart cart, UnaryOperator<Step<String>> undoable) {
        reach(sample, script, "start");
        List<String> receipt = new ArrayList<>(List.of(cart.item()));
        Stream<String> lines = IntStream.range(0, cart.lines()).mapToObj(line -> "line:" + line);
        for (String name : Stream.of(Stream.of("reserve"), lines, Stream.of("charge", "ship"))
                .flatMap(names -> names)
                .toList()) {
            boolean first = name.equals("reserve");
            Step<String> step = Step.of(name, String.class)
                    .withOnCrash(first ? OnCrash.RERUN : OnCrash.HOLD)
                    .withRetryFor(List.of(Declined.class, IllegalStateException.class));
            if (action(script, name).equals("skip")) {
                continue;
            }
            try {
                receipt.add(steps.run(
                                name.equals("ship") ? step : undoable.apply(step),
                                attempt -> effect(sample, script, name, attempt.derivedKey())
                                        + " ".repeat(first ? cart.padding() : 0))
                        .strip());
            } catch (UncheckedIOException timeout) {
                if (!action(script, "after " + name).equals("catch")) {
                    throw timeout;
                }
            }
            reach(sample, script, "after " + name);
        }
        return String.join(",", receipt);
    }

    private String action(String script, String point) {
        return Stream.of(script.split(";"))
                .filter(part -> writing && part.startsWith(point + "="))
                .map(part -> part.substring(point.length() + 1))
                .findFirst()
                .orElse("");
    }

    private void reach(String sample, String script, String point) {
        switch (action(script, point)) {
            case "wait" -> gate(sample).join();
            case "hang" -> gate(sample + " for ever").join();
            case "fail" -> throw new IllegalStateException();
            case "fail once" -> {
                if (gate(sample).complete(true)) {
                    throw new IllegalStateException();
                }
            }
            case "timeout" -> throw new UncheckedIOException(new SocketTimeoutException());
            case "decline" -> throw new Declined();
            case "block" -> throw new Blocked();
            case "502" -> throw new ResponseStatusException(HttpStatus.BAD_GATEWAY);
            default -> {}
        }
    }
}
