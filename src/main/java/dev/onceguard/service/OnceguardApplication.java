package dev.onceguard.service;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** The token service. */
@SpringBootApplication
public class OnceguardApplication {
    public static void main(String[] args) {
        SpringApplication.run(OnceguardApplication.class, args);
    }
}
