/** Internal: the SQL store. */
@NullMarked
package dev.onceguard.store.jdbc;

import org.jspecify.annotations.NullMarked;
