package dev.onceguard.http;

import static java.util.Objects.requireNonNullElse;

import dev.onceguard.Operations;
import dev.onceguard.Operations.Cancellation;
import dev.onceguard.Operations.Status;
import dev.onceguard.core.StoreClient;
import dev.onceguard.core.journal.store.Inquiries;
import dev.onceguard.store.Answer;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** The {@link Operations} bean. */
@RequiredArgsConstructor
public final class DefaultOperations implements Operations {
    private final Inquiries inquiries;

    @Override
    public Optional<Status> status(String businessType, @Nullable String caller, String key) {
        return StoreClient.await(inquiries.status(businessType, requireNonNullElse(caller, ""), key))
                .map(standing -> status(standing, StoredResponse::headOf));
    }

    @Override
    public Cancellation cancel(String businessType, @Nullable String caller, String key) {
        Inquiries.Standing standing =
                StoreClient.await(inquiries.cancel(businessType, requireNonNullElse(caller, ""), key));
        return new Cancellation(standing.state(), standing.accepted());
    }

    static Status status(Inquiries.Standing standing, Function<Answer, @Nullable StoredResponse> reader) {
        StoredResponse head = reader.apply(standing.answer());
        return head == null
                ? new Status(standing.state(), null, null)
                : new Status(
                        standing.state(),
                        head.status(),
                        head.headers().stream()
                                .filter(header -> header.getKey().equalsIgnoreCase("Location"))
                                .map(Map.Entry::getValue)
                                .findFirst()
                                .orElse(null));
    }
}
