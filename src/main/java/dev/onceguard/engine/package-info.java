/** Internal: the ways in to the engine, which are claims, tokens, inquiries and settlements. */
@NullMarked
package dev.onceguard.engine;

import org.jspecify.annotations.NullMarked;
