package dev.onceguard.service;

import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** Stands in for business work: it takes its time, and fails if asked to. */
public record StandInWork(int millis, boolean fail) implements Runnable {
    @Override
    public void run() {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE, "The work was interrupted.", e);
        }
        if (fail) {
            throw new ResponseStatusException(HttpStatus.INTERNAL_SERVER_ERROR, "The work failed, as it was asked to.");
        }
    }
}
