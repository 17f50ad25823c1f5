package example.admin;

import org.jspecify.annotations.Nullable;

/** Every answer. A code other than 200 is a failure. */
public record Envelope(int code, @Nullable String msg) {}
