package dev.onceguard.manual;

import dev.onceguard.CallerResolver;
import dev.onceguard.Idempotent;
import dev.onceguard.Step;
import dev.onceguard.Steps;
import java.net.ConnectException;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The checkout that the runbook speaks of. A request names the step that fails for as long as it is broken. */
@EnableAutoConfiguration
@RestController
public class OnCallShop {
    public record Charge(String id, int amount) {}

    private final Set<String> mended = ConcurrentHashMap.newKeySet();
    private final Steps steps;

    OnCallShop(Steps steps) {
        this.steps = steps;
    }

    @Bean
    static CallerResolver callers() {
        return () -> "ann";
    }

    @PostMapping("/mend")
    public void mend(@RequestParam String step) {
        mended.add(step);
    }

    @Idempotent(value = "checkout", finishWithin = "1h")
    @PostMapping("/checkout")
    public Charge checkout(@RequestParam String broken) throws SQLException {
        Charge charge = steps.run(Step.of("charge", Charge.class).withUndo((made, attempt) -> {}), attempt -> {
            failIf(broken, "charge");
            return new Charge("ch_0", 1290);
        });
        steps.runWithoutResult(
                Step.of("save").withRetryFor(List.of(SQLException.class)), attempt -> failIf(broken, "save"));
        return charge;
    }

    private void failIf(String broken, String step) throws SQLException {
        if (broken.equals(step) && !mended.contains(step)) {
            throw new SQLException(new ConnectException());
        }
    }
}
