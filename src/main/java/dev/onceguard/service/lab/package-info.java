/** The race lab: each well-known way to stop a duplicate, run for real. {@code onceguard.lab.enabled=false} removes it. */
@NullMarked
package dev.onceguard.service.lab;

import org.jspecify.annotations.NullMarked;
