/** Internal: the Redis store. */
@NullMarked
package dev.onceguard.store.redis;

import org.jspecify.annotations.NullMarked;
