/** The public API of Onceguard. Everything in the packages beneath it is internal unless it says otherwise. */
@NullMarked
package dev.onceguard;

import org.jspecify.annotations.NullMarked;
