/** Internal: reads what earlier releases wrote. Only the engine's constructor knows of it. */
@NullMarked
package dev.onceguard.record.legacy;

import org.jspecify.annotations.NullMarked;
