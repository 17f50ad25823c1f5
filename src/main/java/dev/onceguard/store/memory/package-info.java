/** Internal: the store for tests and single instances. */
@NullMarked
package dev.onceguard.store.memory;

import org.jspecify.annotations.NullMarked;
