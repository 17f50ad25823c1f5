/** Internal: a run from its granted claim to its end. Nothing here knows of HTTP. */
@NullMarked
package dev.onceguard.run;

import org.jspecify.annotations.NullMarked;
