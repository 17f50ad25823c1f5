package dev.onceguard.spi;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A place that keeps rows by their ids. It knows nothing of keys, tokens or leases: Onceguard reads a row, works out the
 * next one, and swaps them. A bean of this type is used in place of the store that {@code onceguard.store} names.
 *
 * <p>Its methods are called from many threads, and may block. One that outlasts {@code onceguard.store-timeout} is
 * interrupted. A method that cannot be sure of its result throws any exception, and the guard then refuses or tries again.
 *
 * <p>An id is the application's key prefix, followed by at most 40 characters of ASCII. Ids that differ in letter case are
 * different ids. None holds a key or a token.
 */
public interface RecordStore {
    /**
     * Returns the row as the last successful swap left it, whichever instance made that, and the store's time. It must not
     * show a write that could still be undone. A row that has expired may be returned. If it is left out, {@link #swap} must
     * take it for absent too.
     */
    Reading read(String id);

    /**
     * Replaces a row in one atomic step, if it has not changed since it was read. Once this has returned true, the change
     * must be as durable as the store can make it.
     *
     * @param id the row's id
     * @param seen the row that must be there, as told by its {@link Row#version()}; null if there must be none
     * @param next the row to keep; null to remove the one that was seen. At most one of the two is null
     * @return false if something else is there, in which case nothing has changed
     */
    boolean swap(String id, @Nullable Row seen, @Nullable Row next);

    /**
     * Lists the ids of rows that are {@link Row#open()}, without looking at the others. A row that stays open is on some page.
     *
     * @param cursor empty for the first page, and then the {@link Page#next()} of the page before
     * @param count the most ids to return
     */
    Page scanOpen(String cursor, int count);

    /** Returns up to so many ids of rows whose {@link Row#dueAt()} has come, the longest due first. It does not look at the others. */
    List<String> due(int count);

    /** Returns what the health indicator calls this store. */
    default String name() {
        return getClass().getSimpleName();
    }
}
