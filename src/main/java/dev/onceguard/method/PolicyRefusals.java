package dev.onceguard.method;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.Policy;
import java.util.Locale;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.context.MessageSource;
import org.springframework.util.Assert;

/** Counts a refusal under its policy's type, and gives it the policy's own message. */
@RequiredArgsConstructor
public final class PolicyRefusals {
    private final GuardEvents events;
    private final MessageSource messages;

    /** Throws an IllegalArgumentException if the policy's message is a code that no bundle has. */
    public void check(Policy policy) {
        String code = messageCode(policy);
        Assert.isTrue(
                code == null || messages.getMessage(code, null, null, Locale.getDefault()) != null,
                "its message code is in no message bundle. Add it to the default bundle");
    }

    /** Returns what to throw. A refusal that has risen from a guard within the work stays as it is. */
    public IdempotencyException of(Policy policy, IdempotencyException refusal, Locale locale) {
        return events.isCounted(refusal) ? refusal : events.refused(policy.type(), reworded(policy, refusal, locale));
    }

    private IdempotencyException reworded(Policy policy, IdempotencyException refusal, Locale locale) {
        if (policy.message().isEmpty()
                || refusal.cancelled()
                || (refusal.code() != RefusalCode.IN_PROGRESS && refusal.code() != RefusalCode.DUPLICATE)) {
            return refusal;
        }
        String code = messageCode(policy);
        return new IdempotencyException(
                refusal.code(), code == null ? policy.message() : messages.getMessage(code, null, locale));
    }

    /** The code in {@code message = "{code}"}, if it has that form. */
    private static @Nullable String messageCode(Policy policy) {
        String message = policy.message();
        return message.startsWith("{") && message.endsWith("}") ? message.substring(1, message.length() - 1) : null;
    }
}
