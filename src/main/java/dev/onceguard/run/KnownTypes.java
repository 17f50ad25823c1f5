package dev.onceguard.run;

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
    /** The range of the retentions that one type is used with. */
    public record Retentions(Duration shortest, Duration longest) {
        private Retentions and(Retentions other) {
            return new Retentions(
                    Collections.min(List.of(shortest, other.shortest)),
                    Collections.max(List.of(longest, other.longest)));
        }
    }

    /**
     * What the policies of one type have between them.
     *
     * @param guardsRequests whether one of them is a handler's or a gateway's
     */
    public record Uses(Set<Policy.KeySource> sources, boolean guardsRequests) {
        /** Whether a request's own key names its record. A client that asked about any other would be told of the wrong one. */
        public boolean served() {
            return guardsRequests
                    && !sources.contains(Policy.KeySource.COMPUTED)
                    && !sources.contains(Policy.KeySource.REQUEST);
        }

        private Uses and(Uses other) {
            Set<Policy.KeySource> all = EnumSet.copyOf(sources);
            all.addAll(other.sources);
            return new Uses(all, guardsRequests || other.guardsRequests);
        }
    }

    private final Map<String, Uses> byType = new ConcurrentHashMap<>();
    private final Map<String, Retentions> retentions = new ConcurrentHashMap<>();
    private final Duration usual;

    Duration retention(Policy policy) {
        return requireNonNullElse(policy.retention(), usual);
    }

    public void note(Policy policy, boolean guardsRequests) {
        byType.merge(policy.type(), new Uses(Set.of(policy.keySource()), guardsRequests), Uses::and);
    }

    /** Plain code declares nothing, but shows its retention as it runs. */
    public void noteRetention(Policy policy) {
        Duration kept = retention(policy);
        retentions.merge(policy.type(), new Retentions(kept, kept), Retentions::and);
    }

    public Retentions retentionsOf(String type) {
        return retentions.getOrDefault(type, new Retentions(usual, usual));
    }

    /** A type that none of them names may be used in any way. */
    public Uses of(String type) {
        return byType.getOrDefault(type, new Uses(EnumSet.allOf(Policy.KeySource.class), false));
    }

    /** Whether there are types, and nothing but debouncing uses them. */
    public boolean areAllDebounced() {
        return !byType.isEmpty()
                && byType.values().stream().allMatch(uses -> uses.sources().equals(Set.of(Policy.KeySource.REQUEST)));
    }

    /** The types that clients may ask about, in order. */
    public List<String> served() {
        return byType.keySet().stream()
                .filter(type -> of(type).served())
                .sorted()
                .toList();
    }
}
