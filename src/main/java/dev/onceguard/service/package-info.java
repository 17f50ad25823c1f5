/** The REST service. It uses the library through its API alone, as any application does. */
@NullMarked
package dev.onceguard.service;

import org.jspecify.annotations.NullMarked;
