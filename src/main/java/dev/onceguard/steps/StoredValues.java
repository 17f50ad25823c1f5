package dev.onceguard.steps;

import dev.onceguard.budget.BufferBudget;
import dev.onceguard.store.Answer;
import java.lang.reflect.Type;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Turns results into bytes, and back. */
public interface StoredValues {
    BufferBudget.Account openAccount();

    /** Returns no answer unless it would give the value back. */
    Answer keep(@Nullable Object value, Type type, BufferBudget.Account account);

    /** The type may have gained or lost members since. It throws {@code duplicate} if the value cannot be read even so. */
    @Nullable
    Object recall(Answer kept, Type type);

    /** Where a result that an operator gave does not fit the type, such as {@code result.amount}. It is empty for any other. */
    Optional<String> misfit(Answer kept, Type type);
}
