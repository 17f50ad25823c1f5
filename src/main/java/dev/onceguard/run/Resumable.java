package dev.onceguard.run;

import dev.onceguard.store.Answer;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What {@code finishWithin} needs of one call.
 *
 * @param arguments as they were on entry; none for a call that the background makes
 * @param use makes stored arguments the call's own, and says false if they cannot be read
 * @param status what the method's result says, as in HTTP
 */
public record Resumable(Answer arguments, Predicate<Answer> use, ToIntFunction<@Nullable Object> status) {}
