package dev.onceguard.core;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;

/** How the annotations and rules of this instance use each business type. A record does not say, and neither does a key that has none. */
@RequiredArgsConstructor
public final class KnownTypes {
    /**
     * What the policies of one type have between them.
     *
     * @param shortest of their retentions
     * @param guardsRequests whether one of them is a handler's or a gateway's
     */
    public record Uses(Duration shortest, Duration longest, Set<Policy.KeySource> sources, boolean guardsRequests) {
        /** Whether a request's own key names its record. A client that asked about any other would be told of the wrong one. */
        public boolean served() {
            return guardsRequests
                    && !sources.contains(Policy.KeySource.COMPUTED)
                    && !sources.contains(Policy.KeySource.REQUEST);
        }

        private Uses and(Uses other) {
            Set<Policy.KeySource> all = EnumSet.copyOf(sources);
            all.addAll(other.sources);
            return new Uses(
                    Collections.min(List.of(shortest, other.shortest)),
                    Collections.max(List.of(longest, other.longest)),
                    all,
                    guardsRequests || other.guardsRequests);
        }
    }

    private final Map<String, Uses> byType = new ConcurrentHashMap<>();
    private final Duration usual;

    Duration retention(Policy policy) {
        return requireNonNullElse(policy.retention(), usual);
    }

    void note(Policy policy, boolean guardsRequests) {
        byType.merge(
                policy.type(),
                new Uses(retention(policy), retention(policy), Set.of(policy.keySource()), guardsRequests),
                Uses::and);
    }

    public boolean contains(String type) {
        return byType.containsKey(type);
    }

    /** A type that none of them names may be used in any way. */
    public Uses of(String type) {
        return byType.getOrDefault(type, new Uses(usual, usual, EnumSet.allOf(Policy.KeySource.class), false));
    }

    /** The types that clients may ask about, in order. */
    public List<String> served() {
        return byType.keySet().stream()
                .filter(type -> of(type).served())
                .sorted()
                .toList();
    }
}
