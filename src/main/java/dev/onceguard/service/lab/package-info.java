/** The load test. */
@NullMarked
package dev.onceguard.service.lab;

import org.jspecify.annotations.NullMarked;
