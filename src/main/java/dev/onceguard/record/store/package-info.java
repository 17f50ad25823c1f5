/** Internal: how journals are read, written and settled. */
@NullMarked
package dev.onceguard.record.store;

import org.jspecify.annotations.NullMarked;
