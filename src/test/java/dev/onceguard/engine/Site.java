package dev.onceguard.engine;

import dev.onceguard.spi.RecordStore;
import java.util.List;
import java.util.Optional;

/** A store that several instances share, as a test sees it from outside. */
interface Site extends AutoCloseable {
    List<String> properties();

    /** The calls to the store for a first request, and for a replay. */
    default List<Integer> roundTrips() {
        return List.of(2, 1);
    }

    /** What an idle instance may read in three seconds for each operation that is due and not its own. A name alone has 22 bytes. */
    default int idleBytes() {
        return 10;
    }

    /** The bean that an instance needs, if the store is not one of the library's. */
    default Optional<RecordStore> own() {
        return Optional.empty();
    }

    /** Leads the bean's calls through the link if it is the way to this store, and otherwise returns it as it is. */
    Object tap(Object bean, Link link);

    /** The bytes of each row under that prefix which has not expired. */
    List<String> contents(String prefix);

    @Override
    void close();
}
