package dev.onceguard.campaign;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.onceguard.client.IdempotentRetries;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import dev.onceguard.testing.Together;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import tools.jackson.databind.JsonNode;

/** The clients of the checkout that ends by itself, and the check on what they leave. Half of them send once, and leave for good. */
@RequiredArgsConstructor
final class Shoppers {
    private final History history;

    /** The last definite thing that each key's client was told. */
    private final Map<String, String> told = new ConcurrentHashMap<>();

    /** Those whose client has left for good, having been told that it goes on. */
    private final Set<String> left = ConcurrentHashMap.newKeySet();

    private final Set<String> secure = ConcurrentHashMap.newKeySet();

    void runUntil(Market market, BooleanSupplier over, List<Integer> direct, List<Integer> proxied, long seed) {
        Together.run(Clients.COUNT, client -> {
            Random random = new Random(seed + client);
            List<Integer> ports = client % 4 < 2 ? direct : proxied;
            while (!over.getAsBoolean()) {
                shop(
                        market,
                        IdempotentRetries.newKey(),
                        client % 2 == 0,
                        () -> ports.get(random.nextInt(ports.size())),
                        random);
            }
            return client;
        });
    }

    /** A cursed card is charged, but its order can never be saved. One who stays tries another card after a decline, or cancels. */
    private void shop(Market market, String key, boolean leaves, IntSupplier port, Random random) {
        int draw = random.nextInt(100);
        String card = draw < 15 ? "bad" : draw < 17 ? "cursed" : draw < 25 ? "secure" : "good";
        if (card.equals("secure")) {
            secure.add(key);
            confirmLater(market, key, port.getAsInt(), random.nextInt(16_000));
        }
        for (int tries = 0; tries < (leaves ? 1 : 4); tries++) {
            String outcome = send(key, Call.to(port.getAsInt(), "POST", "/checkout?card=" + card));
            if (leaves && outcome.matches("409 in_progress|428")) {
                left.add(key);
            }
            if (outcome.startsWith("201")) {
                return;
            }
            card = outcome.equals("402") ? "good" : card;
            LockSupport.parkNanos(MILLISECONDS.toNanos(50));
            if (!leaves && random.nextInt(4) == 0) {
                send(key, Call.to(port.getAsInt(), "DELETE", "/status/checkout"));
            }
        }
    }

    /** Some confirmations come after the deadline, and the latest never. A webhook that is lost is not sent again. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private static void confirmLater(Market market, String key, int port, int millis) {
        if (millis < 12_000) {
            CompletableFuture.delayedExecutor(millis, MILLISECONDS).execute(() -> {
                market.confirmed.add(key);
                Call.to(port, "POST", "/confirmed")
                        .header("Job", key)
                        .timeout(Duration.ofMillis(1500))
                        .start();
            });
        }
    }

    private String send(String key, Call call) {
        String outcome = History.NO_ANSWER;
        String body = "";
        try {
            Reply reply = call.key(key).timeout(Duration.ofMillis(1500)).send();
            body = reply.text();
            outcome = reply.outcome() + (body.contains("\"cancelled\"") ? " cancelled" : "");
        } catch (Exception unanswered) {
            // It may or may not have arrived.
        }
        history.note(key, outcome, body);
        // Whatever a later request does, it cannot take these two back.
        told.merge(key, outcome, (earlier, later) -> earlier.matches("201.*|202|.*cancelled") ? earlier : later);
        return outcome;
    }

    /** Nobody sends anything, and there is no operator. */
    void check(Stage stage) {
        stage.checkInstances();
        long patience = System.nanoTime() + SECONDS.toNanos(120);
        while (!(unsettled(stage).isEmpty() && untold(stage.market).isEmpty()) && System.nanoTime() < patience) {
            LockSupport.parkNanos(MILLISECONDS.toNanos(500));
        }
        unsettled(stage)
                .forEach(entry -> history.violations.add(entry.path("key").asString("?") + " has not ended: " + entry));
        untold(stage.market)
                .forEach(key -> history.violations.add(key + " has ended with no client, and no event has said so"));
        Map<String, List<String>> orders = stage.rows();
        Map<String, List<String>> standing = stage.market.books.entrySet().stream()
                .collect(Collectors.groupingBy(
                        entry -> entry.getValue().job(), Collectors.mapping(Map.Entry::getKey, Collectors.toList())));
        Map<String, Integer> ends = new TreeMap<>();
        told.forEach((key, last) -> {
            List<String> rows = orders.getOrDefault(key, List.of());
            List<String> effects = standing.getOrDefault(key, List.of());
            boolean whole =
                    rows.size() == 1 && effects.size() == 2 && effects.stream().allMatch(rows.get(0)::contains);
            if (!whole && !(rows.isEmpty() && effects.isEmpty())) {
                history.violations.add(key + " is left halfway: the orders " + rows + " and the effects " + effects);
            }
            if (whole
                    ? last.matches("402|500|202|.*cancelled") || !rows.containsAll(history.answers.get(key))
                    : last.startsWith("201")) {
                history.violations.add(key + " was told otherwise: " + last + ", with the orders " + rows);
            }
            Set<String> events = stage.market.events.getOrDefault(key, Set.of());
            if (events.stream().anyMatch(event -> event.startsWith(whole ? "CANCELLED" : "DONE"))) {
                history.violations.add(key + " had the events " + events + ", with the orders " + rows);
            }
            if (whole && secure.contains(key) && !stage.market.confirmed.contains(key)) {
                history.violations.add(key + " is paid, and was never confirmed");
            }
            ends.merge(
                    (whole ? "paid" : "nothing stands")
                            + (last.matches("201.*|402|500|.*cancelled") ? "" : ", unknown to its client"),
                    1,
                    Integer::sum);
        });
        System.out.println(ends + ". " + left.size() + " were left under way, and " + stage.market.events.size()
                + " had an event. The market lost a reply or booked late " + stage.market.faults + " times");
    }

    private List<String> untold(Market market) {
        return left.stream()
                .filter(market.touched::contains)
                .filter(key -> market.events.getOrDefault(key, Set.of()).stream()
                        .allMatch(event -> event.endsWith("NEEDS_PERSON")))
                .toList();
    }

    /** A late result waits for a person, who would find in the books what this check finds there. */
    private static List<JsonNode> unsettled(Stage stage) {
        return Stream.of("inDoubt", "unfinished")
                .flatMap(list -> Operator.entries(stage.instances.get(0), list).stream())
                .filter(entry -> !entry.get("state").asString().equals("late"))
                .toList();
    }
}
