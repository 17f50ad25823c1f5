/** Internal: how journals are read, written and settled. */
@NullMarked
package dev.onceguard.core.journal.store;

import org.jspecify.annotations.NullMarked;
