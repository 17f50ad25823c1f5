/** Keeps Onceguard's records in MongoDB. It uses nothing of the library but {@link dev.onceguard.spi}. */
@NullMarked
package dev.onceguard.mongodb;

import org.jspecify.annotations.NullMarked;
