/** API: what another store implements. Start at {@link dev.onceguard.spi.RecordStore}. */
@NullMarked
package dev.onceguard.spi;

import org.jspecify.annotations.NullMarked;
