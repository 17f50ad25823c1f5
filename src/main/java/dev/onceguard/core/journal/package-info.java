/** Internal: what a journal says, its bytes, and each change of it as a pure function. */
@NullMarked
package dev.onceguard.core.journal;

import org.jspecify.annotations.NullMarked;
