/** Internal: the memory that bodies and answers may take. */
@NullMarked
package dev.onceguard.core.budget;

import org.jspecify.annotations.NullMarked;
