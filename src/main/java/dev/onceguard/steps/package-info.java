/** Internal: how a try of an operation runs its steps. */
@NullMarked
package dev.onceguard.steps;

import org.jspecify.annotations.NullMarked;
