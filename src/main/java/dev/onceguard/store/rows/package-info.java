/** Internal: the store over any {@code RecordStore}, and the rows in memory. */
@NullMarked
package dev.onceguard.store.rows;

import org.jspecify.annotations.NullMarked;
