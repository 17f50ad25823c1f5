/** What {@code spring-boot:run} adds to the service. It is in neither jar. */
@NullMarked
package dev.onceguard.service.dev;

import org.jspecify.annotations.NullMarked;
