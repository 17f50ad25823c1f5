/** Internal: the methods that have {@code finishWithin}: their stored arguments, and their calls with no client. */
@NullMarked
package dev.onceguard.method.finishing;

import org.jspecify.annotations.NullMarked;
