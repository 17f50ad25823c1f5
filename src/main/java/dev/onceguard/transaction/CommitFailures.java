package dev.onceguard.transaction;

import dev.onceguard.run.Causes;
import dev.onceguard.run.Commits;
import dev.onceguard.run.TransactionEnd;
import java.io.IOException;
import java.lang.reflect.Method;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** Tells the failed commits that are known to have written nothing. Of any other, the rows may stand. */
final class CommitFailures {
    /** SQL states that are the database's own no. Within their classes, only 40003 means "unknown". */
    private static final Pattern REFUSED = Pattern.compile("(?!40003)(2[235]|4[02]|P0).*");

    /** What a driver puts where the database gave no state. */
    private static final String NO_STATE = "99999";

    private CommitFailures() {}

    /** What work that failed so may hide of its commits. Null if none of them failed, or the database refused them. */
    static @Nullable TransactionEnd endOf(Commits commits, @Nullable Throwable thrown) {
        boolean refused = thrown != null && isRefusal(thrown);
        if (commits.anyUnknown()
                || (thrown != null
                        && (UnseenCommits.threwAfterwards(thrown) || (UnseenCommits.threw(thrown) && !refused)))) {
            return TransactionEnd.UNKNOWN;
        }
        return commits.anyFailed() && !refused ? TransactionEnd.UNEXPLAINED : null;
    }

    /** An SQL state decides where there is one, since Spring's types are coarser. */
    static boolean isRefusal(Throwable failure) {
        List<String> states = Causes.of(failure)
                .map(CommitFailures::sqlState)
                .filter(state -> StringUtils.hasText(state) && !state.equals(NO_STATE))
                .toList();
        return Causes.of(failure).noneMatch(IOException.class::isInstance)
                && (states.isEmpty()
                        ? Causes.of(failure).anyMatch(CommitFailures::namesRefusal)
                        : states.stream().allMatch(REFUSED.asMatchPredicate()));
    }

    /** JPA checks versions and validates entities within the commit, before it sends that. */
    private static boolean namesRefusal(Throwable cause) {
        return cause instanceof DataIntegrityViolationException
                || cause instanceof ConcurrencyFailureException
                || cause instanceof UnexpectedRollbackException
                || cause.getClass().getName().equals("jakarta.validation.ConstraintViolationException");
    }

    /** R2DBC's exceptions have a state too, and the library does not depend on them. */
    private static @Nullable String sqlState(Throwable cause) {
        if (cause instanceof SQLException sql) {
            return String.valueOf(sql.getSQLState());
        }
        Method state = ClassUtils.getMethodIfAvailable(cause.getClass(), "getSqlState");
        if (state == null) {
            return null;
        }
        ReflectionUtils.makeAccessible(state);
        return Objects.toString(ReflectionUtils.invokeMethod(state, cause), null);
    }
}
