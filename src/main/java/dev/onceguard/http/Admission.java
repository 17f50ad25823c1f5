package dev.onceguard.http;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.record.Submission;
import dev.onceguard.run.Policy;
import dev.onceguard.store.Digest;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Turns a request into a submission: it finds the key, and says what must match on a repeat. */
@CommonsLog
public final class Admission {
    /**
     * What must match on a repeat of a request.
     *
     * @param whole false if the body was gone before the guard could see it. Two such requests may differ, so neither gets the
     *     other's answer
     */
    public record Fingerprint(Digest digest, boolean whole) {
        public static final Fingerprint NONE = new Fingerprint(Digest.NONE, true);

        /** Throws {@code duplicate} unless a request with this fingerprint may get a replay. */
        public void requireWhole() {
            if (!whole) {
                throw new IdempotencyException(RefusalCode.DUPLICATE);
            }
        }
    }

    private static final String UNSEEN = " was read before Onceguard's filter, so requests cannot be compared."
            + " Have the filter that reads it pass on a copy, or set onceguard.filter-order below that filter's order.";

    private final Set<String> warnedOfUnseen = ConcurrentHashMap.newKeySet();
    private final HttpSettings settings;
    private final RequestFingerprint fingerprints;

    public Admission(HttpSettings settings) {
        this.settings = settings;
        this.fingerprints = new RequestFingerprint(settings);
    }

    /** Whether the request needs a key or may have one, and so must not pass unguarded. */
    public boolean demandsGuard(Policy policy, Function<String, List<String>> headers) {
        return policy.required() || mayHaveKey(policy, headers);
    }

    /** Whether the request may have a key, as far as its headers tell. A token can be in its body. */
    public boolean mayHaveKey(Policy policy, Function<String, List<String>> headers) {
        return policy.keySource() != Policy.KeySource.CLIENT || hasKeyHeader(headers);
    }

    public boolean hasKeyHeader(Function<String, List<String>> headers) {
        return settings.keyHeaders().stream()
                .flatMap(name -> headers.apply(name).stream())
                .anyMatch(key -> !key.isBlank());
    }

    /** Whether {@link #fingerprint} may ask for the body. */
    public boolean mayCompare(Policy policy, IncomingRequest request) {
        return policy.keySource() != Policy.KeySource.COMPUTED && mayHaveKey(policy, request::headers);
    }

    /** Call it before the handler's arguments are bound. It reads the body only of a request that will be compared. */
    public Fingerprint fingerprint(Policy policy, IncomingRequest request) throws IOException {
        boolean compared =
                switch (policy.keySource()) {
                    case REQUEST -> true;
                    case COMPUTED -> false;
                    case CLIENT, TOKEN -> !spellings(policy, request).isEmpty();
                };
        Fingerprint fingerprint = compared ? fingerprints.of(request, tokenParameter(policy)) : Fingerprint.NONE;
        if (!fingerprint.whole()) {
            String problem = "The body of a request for " + policy.type() + UNSEEN;
            Assert.state(!policy.debounce(), problem);
            if (warnedOfUnseen.add(policy.type())) {
                log.warn(problem + " Until then, repeats get duplicate and no replay.");
            }
        }
        return fingerprint;
    }

    /**
     * Returns null if the request has no key. It is not for a policy whose key the application computes.
     *
     * @param caller empty for an anonymous one
     */
    public @Nullable Submission submission(Policy policy, IncomingRequest request, Digest fingerprint, String caller) {
        if (policy.debounce()) {
            return Submission.ofRequest(policy.type(), caller, fingerprint);
        }
        boolean token = policy.keySource() == Policy.KeySource.TOKEN;
        String key = RequestKey.read(spellings(policy, request), token);
        if (key == null) {
            return null;
        }
        return token
                ? Submission.ofToken(policy.type(), key, caller, fingerprint)
                : Submission.ofKey(policy.type(), key, caller, fingerprint);
    }

    /** Adds the header's name to a {@code key_missing}, unless it is the standard one. */
    public IdempotencyException explained(Policy policy, IdempotencyException refusal) {
        String header = settings.keyHeaders().get(0);
        return refusal.code() == RefusalCode.KEY_MISSING
                        && policy.keySource() != Policy.KeySource.COMPUTED
                        && !header.equals(RequestKey.HEADER)
                ? new IdempotencyException(refusal.code(), refusal.code().description() + " (" + header + ")")
                : refusal;
    }

    private List<String> spellings(Policy policy, IncomingRequest request) {
        String parameter = tokenParameter(policy);
        return RequestKey.spellings(
                request::headers, settings.keyHeaders(), parameter == null ? List.of() : request.parameter(parameter));
    }

    private @Nullable String tokenParameter(Policy policy) {
        return policy.keySource() == Policy.KeySource.TOKEN ? settings.tokenParameter() : null;
    }
}
