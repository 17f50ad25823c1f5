/** Internal: what Spring's transactions mean for a run. It is loaded only in an application that has them. */
@NullMarked
package dev.onceguard.transaction;

import org.jspecify.annotations.NullMarked;
