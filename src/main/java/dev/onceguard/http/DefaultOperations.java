package dev.onceguard.http;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Operations;
import dev.onceguard.Operations.Cancellation;
import dev.onceguard.Operations.Status;
import dev.onceguard.RefusalCode;
import dev.onceguard.engine.Inquiries;
import dev.onceguard.method.key.KeyText;
import dev.onceguard.record.Sender;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.KnownTypes;
import dev.onceguard.run.Policy;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Stages;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** The {@link Operations} bean. */
@RequiredArgsConstructor
public final class DefaultOperations implements Operations {
    private final Inquiries inquiries;
    private final BusinessTypes types;
    private final KnownTypes known;

    @Override
    public Optional<Status> status(String businessType, @Nullable String caller, Object key) {
        return Stages.await(inquiries.status(
                        businessType, caller(businessType, caller, key), text(businessType, key), Sender.NONE))
                .map(standing -> status(standing, StoredResponse::headOf));
    }

    @Override
    public Cancellation cancel(String businessType, @Nullable String caller, Object key) {
        Inquiries.Standing standing = Stages.await(inquiries.cancel(
                businessType, caller(businessType, caller, key), text(businessType, key), Sender.NONE));
        return new Cancellation(standing.state(), standing.accepted());
    }

    @Override
    public Optional<Status> finish(String businessType, @Nullable String caller, Object key) {
        return Stages.await(inquiries.finish(businessType, caller(businessType, caller, key), text(businessType, key)))
                .map(standing -> status(standing, StoredResponse::headOf));
    }

    /** A type or a name that no record has would make any key look free. */
    private String caller(String type, @Nullable String caller, Object key) {
        Assert.isTrue(
                types.contains(BusinessTypes.checked(type)),
                () -> "No annotation or rule names the business type " + type
                        + ". Check its spelling, or declare it with onceguard.business-types=" + type);
        KnownTypes.Uses uses = known.of(type);
        String name = requireNonNullElse(caller, "");
        Assert.isTrue(
                name.isEmpty()
                        || uses.guardsRequests()
                        || (uses.sources().contains(Policy.KeySource.TOKEN)
                                && RecordId.isTokenOf(type, key.toString())),
                () -> "The keys of " + type + " are the same for everyone, so the caller must be null");
        return name;
    }

    private String text(String type, Object key) {
        String text =
                known.of(type).sources().contains(Policy.KeySource.COMPUTED) ? KeyText.of(type, key) : key.toString();
        if (!StringUtils.hasText(text)) {
            throw new IdempotencyException(RefusalCode.KEY_MISSING);
        }
        return requireNonNull(text);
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
