/** Internal: what a store does, which is to keep rows, and how it is called. */
@NullMarked
package dev.onceguard.store;

import org.jspecify.annotations.NullMarked;
