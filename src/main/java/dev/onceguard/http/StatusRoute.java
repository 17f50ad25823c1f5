package dev.onceguard.http;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.onceguard.IdempotencyException;
import dev.onceguard.Operations;
import dev.onceguard.RefusalCode;
import dev.onceguard.engine.Inquiries;
import dev.onceguard.record.Sender;
import dev.onceguard.run.KnownTypes;
import dev.onceguard.run.Policy;
import dev.onceguard.store.Answer;
import dev.onceguard.store.RecordId;
import dev.onceguard.store.Stages;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;

/** What {@code onceguard.status-path} answers, on any web stack. No method blocks. */
@RequiredArgsConstructor
public final class StatusRoute {
    /** A whole response, which must never be cached. */
    @SuppressWarnings("ArrayRecordComponent") // It is only ever written out.
    public record Reply(int status, MediaType type, byte[] json) {}

    /** Says who asks. Where the rules of one type go by different credentials, it gives a sender for each. */
    public interface Asking {
        CompletableFuture<List<Sender>> senders(boolean keyMayCollide);
    }

    private final Inquiries inquiries;
    private final KnownTypes known;
    private final HttpSettings settings;

    /**
     * The stage fails with a refusal, if with anything.
     *
     * @param cancels whether it is a DELETE
     * @param caller empty for an anonymous one
     * @param reader gives the head of a stored answer, or null if this request may not see it
     */
    public CompletableFuture<Reply> answer(
            boolean cancels,
            String type,
            Function<String, List<String>> headers,
            String caller,
            Asking asking,
            Function<Answer, @Nullable StoredResponse> reader) {
        KnownTypes.Uses uses = known.of(type);
        if (!uses.served()) {
            return completedFuture(notFound(
                    RefusalCode.BUSINESS_TYPE_UNKNOWN.code(), "No request is guarded by its own key under that type."));
        }
        String key = RequestKey.read(
                RequestKey.spellings(headers, settings.keyHeaders(), List.of()),
                uses.sources().contains(Policy.KeySource.TOKEN));
        if (key == null) {
            throw new IdempotencyException(RefusalCode.KEY_MISSING);
        }
        boolean token = uses.sources().contains(Policy.KeySource.TOKEN) && RecordId.isTokenOf(type, key);
        Function<Sender, CompletableFuture<Reply>> ask = sender -> cancels
                ? inquiries.cancel(type, caller, key, sender).thenApply(standing -> cancellation(standing, reader))
                : inquiries.status(type, caller, key, sender).thenApply(found -> status(found, reader));
        return asking.senders(Senders.mayCollide(token ? Policy.KeySource.TOKEN : Policy.KeySource.CLIENT, key))
                .thenCompose(senders -> asAnyOf(senders, ask));
    }

    private static CompletableFuture<Reply> asAnyOf(
            List<Sender> senders, Function<Sender, CompletableFuture<Reply>> ask) {
        return ask.apply(senders.get(0))
                .exceptionallyCompose(failure -> senders.size() > 1
                                && Stages.cause(failure) instanceof IdempotencyException refusal
                                && refusal.code() == RefusalCode.OUTCOME_UNKNOWN
                        ? asAnyOf(senders.subList(1, senders.size()), ask)
                        : failedFuture(failure));
    }

    private static Reply cancellation(Inquiries.Standing standing, Function<Answer, @Nullable StoredResponse> reader) {
        int code = !standing.accepted() ? 409 : standing.state() == Operations.State.CANCELLED ? 200 : 202;
        return reply(code, standing, reader);
    }

    private static Reply status(Optional<Inquiries.Standing> found, Function<Answer, @Nullable StoredResponse> reader) {
        return found.isPresent()
                ? reply(200, found.get(), reader)
                : notFound(
                        "key_unknown",
                        "This key has no record. Its request may still be on its way, so cancel it before you use a new key.");
    }

    private static Reply reply(
            int code, Inquiries.Standing standing, Function<Answer, @Nullable StoredResponse> reader) {
        Operations.Status status = DefaultOperations.status(standing, reader);
        Map<String, @Nullable Object> members = new LinkedHashMap<>();
        members.put("state", status.state().code());
        members.put("status", status.status());
        members.put("location", status.location());
        return new Reply(code, MediaType.APPLICATION_JSON, FlatJson.of(members));
    }

    private static Reply notFound(String code, String detail) {
        ProblemDetail problem = RefusalResponse.problem(404, code, detail, false);
        return new Reply(404, MediaType.APPLICATION_PROBLEM_JSON, RefusalResponse.json(problem));
    }
}
