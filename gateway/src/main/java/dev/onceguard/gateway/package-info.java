/** The stand-alone gateway: Spring Cloud Gateway with the library's filter, and a relay of its own. */
@NullMarked
package dev.onceguard.gateway;

import org.jspecify.annotations.NullMarked;
