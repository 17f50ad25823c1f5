package dev.onceguard.run;

import dev.onceguard.store.RecordId;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The business types that the application declares. Only these have tokens issued, and keys cancelled. */
public final class BusinessTypes {
    private final Set<String> known = ConcurrentHashMap.newKeySet();

    public static String checked(String type) {
        if (!RecordId.TYPE.matcher(type).matches()) {
            throw new IllegalArgumentException(
                    "the business type \"" + type + "\" must be 1 to 64 letters, digits, underscores, dots or hyphens");
        }
        return type;
    }

    public void add(String type) {
        known.add(checked(type));
    }

    public boolean contains(String type) {
        return known.contains(type);
    }
}
