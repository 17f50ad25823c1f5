package dev.onceguard.run;

import java.util.List;
import org.springframework.util.Assert;

/** A set of HTTP statuses, written as {@code "402"} or, for a whole class, {@code "4xx"}. */
public record Statuses(List<String> written) {
    public static final Statuses NONE = new Statuses(List.of());

    public static Statuses toReplay(List<String> written) {
        for (String status : written) {
            Assert.isTrue(
                    status.matches("[45](\\d\\d|xx)"),
                    () -> "\"" + status
                            + "\" in replayFor is no error status. Write one such as \"402\", or \"4xx\" or \"5xx\"");
        }
        return new Statuses(written);
    }

    public boolean isEmpty() {
        return written.isEmpty();
    }

    public boolean contains(int status) {
        return !written.isEmpty()
                && (written.contains(Integer.toString(status)) || written.contains(status / 100 + "xx"));
    }
}
