package dev.onceguard.service.lab;

/** What a race did. The work counts {@code executed} and {@code duplicateExecutions} itself. */
public record RaceReport(
        int tokens, int requests, int executed, int rejected, int duplicateExecutions, long elapsedMillis) {}
