/** Internal: a whole store, made of the transitions and any {@link dev.onceguard.spi.RecordStore}. */
@NullMarked
package dev.onceguard.store.swap;

import org.jspecify.annotations.NullMarked;
