/** Internal: the annotation on a bean. */
@NullMarked
package dev.onceguard.method;

import org.jspecify.annotations.NullMarked;
