/** Internal: what a journal says, its bytes, and each change of it as a pure function. */
@NullMarked
package dev.onceguard.record;

import org.jspecify.annotations.NullMarked;
