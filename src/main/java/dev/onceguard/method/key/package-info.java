/** Internal: computed keys: how an expression becomes a text that is the same on every instance. */
@NullMarked
package dev.onceguard.method.key;

import org.jspecify.annotations.NullMarked;
