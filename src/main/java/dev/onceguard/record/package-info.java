/** Internal: the one record, its rules, its bytes, and the loop that changes it. */
@NullMarked
package dev.onceguard.record;

import org.jspecify.annotations.NullMarked;
