package dev.onceguard.finishing;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.Attempt;
import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.Step;
import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import lombok.SneakyThrows;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** The outside world of one checkout, which a test scripts. Shops are shared by all applications in one JVM. */
final class Shop {
    static final class Declined extends RuntimeException {}

    /** The other side has turned the call down, with no effect. */
    static final class Busy extends RuntimeException {}

    private static final Map<String, Shop> ALL = new ConcurrentHashMap<>();

    final Job job = Job.create();

    /** The effects that stand, by their derived keys. */
    final Map<String, String> books = new ConcurrentHashMap<>();

    final List<String> calls = new CopyOnWriteArrayList<>();
    final List<String> keys = new CopyOnWriteArrayList<>();

    /** What each try of the work was called with. */
    final List<String> tries = new CopyOnWriteArrayList<>();

    private final Map<String, Queue<String>> scripts = new ConcurrentHashMap<>();

    Shop() {
        ALL.put(job.id, this);
    }

    static Shop of(String id) {
        return ALL.get(id);
    }

    /** What the next calls of that name do: ok, busy, decline, lose the request, time out after the effect, or pause before it. */
    Shop next(String name, String... outcomes) {
        scripts.put(name, new ConcurrentLinkedQueue<>(List.of(outcomes)));
        return this;
    }

    String outcome(String name) {
        return requireNonNullElse(scripts.getOrDefault(name, new ArrayDeque<>()).poll(), "ok");
    }

    /** The body of a request for this shop. */
    String cart(String card) {
        return "{\"shop\":\"" + job.id + "\",\"card\":\"" + card + "\"}";
    }

    /** Sends a first try that stops after an effect, and so is left to the background. */
    Shop abandon(App app, String type, String... saves) {
        next("save", saves);
        assertThat(app.post("/" + type).key(job.id).json(cart("")).outcome()).isEqualTo("409 in_progress");
        return this;
    }

    List<String> standing() {
        return books.values().stream().sorted().toList();
    }

    String take(String step, Attempt attempt) {
        call(step, attempt, () -> books.put(attempt.derivedKey(), step));
        return attempt.derivedKey();
    }

    void call(String name, Attempt attempt, Runnable effect) {
        calls.add(name);
        keys.add(attempt.derivedKey());
        String outcome = outcome(name);
        switch (outcome) {
            case "busy" -> throw new Busy();
            case "decline" -> throw new Declined();
            case "duplicate" -> throw new IdempotencyException(RefusalCode.DUPLICATE);
            case "hang up" -> hangUp();
            case "conflict" -> throw new ResponseStatusException(HttpStatus.CONFLICT);
            case "error" -> job.run("error");
            case "lose" -> job.run("timeout");
            case "pause" -> job.run("wait");
            default -> {}
        }
        effect.run();
        if (outcome.equals("timeout")) {
            job.run("timeout");
        }
    }

    /** A checked exception that no signature declares, and that Spring takes for a client that has gone. */
    @SneakyThrows
    private static void hangUp() {
        throw new IOException(new EOFException());
    }

    Optional<String> find(Attempt attempt) {
        return Optional.of(attempt.derivedKey()).filter(books::containsKey);
    }

    Step<String> step(String name) {
        return Step.of(name, String.class).withRetryFor(List.of(Declined.class, Busy.class));
    }

    Step<String> undoable(String name) {
        return step(name).withUndo((made, attempt) -> call("undo " + name, attempt, () -> books.remove(made)));
    }
}
