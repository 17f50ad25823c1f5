/** API: the tests that a store must pass. Extend {@link dev.onceguard.test.RecordStoreContract}. */
@NullMarked
package dev.onceguard.test;

import org.jspecify.annotations.NullMarked;
