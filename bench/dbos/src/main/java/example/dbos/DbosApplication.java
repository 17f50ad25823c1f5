package example.dbos;

import dev.dbos.transact.DBOS;
import dev.dbos.transact.config.DBOSConfig;
import dev.dbos.transact.context.WorkflowOptions;
import dev.dbos.transact.workflow.Workflow;
import javax.sql.DataSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** Three steps that do nothing, as a DBOS workflow whose id is the request's key. */
@SpringBootApplication
@RestController
public class DbosApplication {
    public record Cart(String customer, String item, int quantity, long amount) {}

    public interface Checkout {
        String checkout(Cart cart);
    }

    public record ThreeSteps(DBOS dbos) implements Checkout {
        @Override
        @Workflow
        public String checkout(Cart cart) {
            return dbos.runStep(() -> "reserve", "reserve")
                    + dbos.runStep(() -> "charge", "charge")
                    + dbos.runStep(() -> "save", "save");
        }
    }

    private final Checkout workflow;

    DbosApplication(DataSource database) {
        DBOS dbos = new DBOS(DBOSConfig.defaults("bench").withDataSource(database));
        workflow = dbos.registerProxy(Checkout.class, new ThreeSteps(dbos));
        dbos.launch();
    }

    public static void main(String[] args) {
        SpringApplication.run(DbosApplication.class, args);
    }

    @PostMapping("/checkout")
    String checkout(@RequestHeader("Idempotency-Key") String key, @RequestBody Cart cart) {
        try (var unused = new WorkflowOptions(key).setContext()) {
            return workflow.checkout(cart);
        }
    }
}
