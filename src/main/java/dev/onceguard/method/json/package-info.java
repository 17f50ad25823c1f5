/** Internal: values as JSON: how results are stored and read back, and how values are digested and compared. */
@NullMarked
package dev.onceguard.method.json;

import org.jspecify.annotations.NullMarked;
