package example.worker;

import dev.onceguard.Idempotent;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** A job with no web, no Redis and no database, on Jackson 2. Its records last as long as its JVM. */
@SpringBootApplication
public class WorkerApplication {
    public record Report(String month, int edition) {}

    private final AtomicInteger editions = new AtomicInteger();

    public static void main(String[] args) {
        WorkerApplication worker =
                SpringApplication.run(WorkerApplication.class, args).getBean(WorkerApplication.class);
        System.out.println(worker.close("2030-01") + ", and again: " + worker.close("2030-01"));
    }

    @Idempotent(value = "close_month", key = "#month")
    public List<Report> close(String month) {
        return List.of(new Report(month, editions.incrementAndGet()));
    }
}
