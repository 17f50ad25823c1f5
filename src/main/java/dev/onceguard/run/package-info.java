/** Internal: a run from claim to end, its lease, and tokens. Nothing here knows of HTTP. */
@NullMarked
package dev.onceguard.run;

import org.jspecify.annotations.NullMarked;
