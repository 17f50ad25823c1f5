/** Internal: wiring. The property names are API; these classes are not. */
@NullMarked
package dev.onceguard.autoconfigure;

import org.jspecify.annotations.NullMarked;
