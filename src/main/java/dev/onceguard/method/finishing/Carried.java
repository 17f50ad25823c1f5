package dev.onceguard.method.finishing;

import org.jspecify.annotations.Nullable;

/** One thing that a call's thread has, and that a try in the background gets too. It is stored beside the arguments. */
public interface Carried {
    /** It is stored, and no parameter can have it. */
    String name();

    /** Returns null if this thread has none. */
    byte @Nullable [] take();

    /** Gives it to this thread, and returns what takes it back. It gets null if none was stored. */
    Runnable give(byte @Nullable [] taken);
}
