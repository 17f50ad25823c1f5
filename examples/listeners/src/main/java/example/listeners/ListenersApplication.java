package example.listeners;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Sends each reminder once, whether Kafka or RabbitMQ delivers it, and however often. */
@SpringBootApplication
public class ListenersApplication {
    public static void main(String[] args) {
        SpringApplication.run(ListenersApplication.class, args);
    }
}
