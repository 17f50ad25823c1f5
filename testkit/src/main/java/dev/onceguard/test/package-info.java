/**
 * API for tests: {@link dev.onceguard.test.CrashKit} and {@link dev.onceguard.test.TestSteps} for work with steps, and {@link
 * dev.onceguard.test.RecordStoreContract} for a store.
 */
@NullMarked
package dev.onceguard.test;

import org.jspecify.annotations.NullMarked;
