package dev.onceguard.run;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** An exception and all that caused it. */
public final class Causes {
    private Causes() {}

    public static Stream<Throwable> of(Throwable thrown) {
        // The limit ends a chain that loops.
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause).limit(100);
    }

    /** The name of the class of the last of those. */
    public static String root(Throwable thrown) {
        return of(thrown).reduce(thrown, (outer, inner) -> inner).getClass().getName();
    }

    /** Work that waits for several calls at once throws one failure, and suppresses the others. */
    public static Stream<Throwable> withSuppressed(Throwable thrown) {
        return Stream.concat(Stream.of(thrown), of(thrown).flatMap(cause -> Stream.of(cause.getSuppressed())));
    }

    /** Its class and superclasses, by which an exception is known whose library may be absent. */
    static Stream<Class<?>> classesOf(Throwable thrown) {
        return Stream.<Class<?>>iterate(thrown.getClass(), Objects::nonNull, Class::getSuperclass);
    }

    public static boolean include(Throwable thrown, List<Class<? extends Throwable>> types) {
        return of(thrown).anyMatch(cause -> types.stream().anyMatch(type -> type.isInstance(cause)));
    }
}
