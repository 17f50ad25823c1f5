/** Internal: what a store must do, and the values that pass through it. */
@NullMarked
package dev.onceguard.store;

import org.jspecify.annotations.NullMarked;
