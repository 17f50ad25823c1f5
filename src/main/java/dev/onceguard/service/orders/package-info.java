/** Orders and payments: the annotation in real use. */
@NullMarked
package dev.onceguard.service.orders;

import org.jspecify.annotations.NullMarked;
