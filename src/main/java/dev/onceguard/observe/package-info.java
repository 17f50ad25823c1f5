/** Internal: metrics, health and the operator's endpoint. Their names and members are API; these classes are not. */
@NullMarked
package dev.onceguard.observe;

import org.jspecify.annotations.NullMarked;
