package dev.onceguard.campaign;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;

import dev.onceguard.testing.AppProcess;
import dev.onceguard.testing.Patience;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import lombok.RequiredArgsConstructor;
import tools.jackson.databind.JsonNode;

/** Someone at the Actuator endpoint, who reruns a listed run, calls it done or leaves it, at random. */
@RequiredArgsConstructor
final class Operator {
    private final Journal journal;
    private final Random random;

    void settleUntil(BooleanSupplier over, List<AppProcess> instances) {
        while (!over.getAsBoolean()) {
            LockSupport.parkNanos(SECONDS.toNanos(10));
            AppProcess instance = instances.get(random.nextInt(instances.size()));
            try {
                listed(instance).forEach((job, id) -> settle(instance, job, id));
            } catch (Exception unreachable) {
                // The instance or its store is down. The next round tries again.
            }
        }
    }

    private void settle(AppProcess instance, String job, String id) {
        int choice = random.nextInt(3);
        if (choice == 0) {
            journal.write("rerun", job);
        }
        if (choice < 2) {
            instance.actuator("POST", "onceguard/" + id)
                    .json("{\"resolution\":\"" + (choice == 0 ? "rerun" : "done") + "\"}")
                    .send();
        }
    }

    /** Each listed job and its id. */
    static Map<String, String> listed(AppProcess instance) {
        Map<String, String> ids = new HashMap<>();
        entries(instance, "inDoubt")
                .forEach(run -> ids.put(jobOf(run), run.get("id").asString()));
        return ids;
    }

    static List<JsonNode> entries(AppProcess instance, String list) {
        List<JsonNode> entries = new ArrayList<>();
        for (String cursor = ""; cursor != null; ) {
            // The store may still be recovering, and an error must not pass for an empty list.
            JsonNode page = await().atMost(Patience.START)
                    .pollDelay(Duration.ZERO)
                    .until(
                            instance.actuator("GET", "onceguard?limit=1000&cursor=" + cursor)::send,
                            reply -> reply.status() == 200)
                    .json();
            page.path(list).forEach(entries::add);
            cursor = page.has("next") ? page.get("next").asString() : null;
        }
        return entries;
    }

    /** A caller that is named by a header comes after a comma. A bean method has no caller, and its key is the whole job. */
    private static String jobOf(JsonNode run) {
        String caller = run.path("caller").asString("").replace(",", "");
        return (caller.isEmpty() ? "" : caller + "/") + run.get("key").asString();
    }
}
