/** Spring MVC support. Only {@link dev.onceguard.web.RefusalRenderer} is API; the rest is internal. */
@NullMarked
package dev.onceguard.web;

import org.jspecify.annotations.NullMarked;
