/** Internal: the memory that bodies and answers may take. */
@NullMarked
package dev.onceguard.budget;

import org.jspecify.annotations.NullMarked;
