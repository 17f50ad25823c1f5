package dev.onceguard.service.lab;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import java.util.List;
import java.util.function.Predicate;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.support.TransactionTemplate;

/** The token is a row. The strategies differ in how they mark it used. */
@RequiredArgsConstructor
final class SqlStrategy implements Strategy {
    private final LabTokens tokens;
    private final JdbcClient sql;
    private final Predicate<String> take;
    private final String undo;

    static SqlStrategy uniqueIndex(LabTokens tokens, JdbcClient sql) {
        return new SqlStrategy(
                tokens,
                sql,
                token -> {
                    try {
                        return sql.sql("INSERT INTO lab_unique_spends (token) VALUES (?)")
                                        .param(token)
                                        .update()
                                == 1;
                    } catch (DuplicateKeyException e) {
                        return false;
                    }
                },
                "DELETE FROM lab_unique_spends WHERE token = ?");
    }

    static SqlStrategy rowLock(LabTokens tokens, JdbcClient sql, TransactionTemplate transactions) {
        return new SqlStrategy(
                tokens,
                sql,
                token -> Boolean.TRUE.equals(transactions.execute(
                        status -> !sql.sql("SELECT used FROM lab_tokens WHERE token = ? FOR UPDATE")
                                        .param(token)
                                        .query(Boolean.class)
                                        .single()
                                && sql.sql("UPDATE lab_tokens SET used = TRUE WHERE token = ?")
                                                .param(token)
                                                .update()
                                        == 1)),
                "UPDATE lab_tokens SET used = FALSE WHERE token = ?");
    }

    static SqlStrategy checkThenInsert(LabTokens tokens, JdbcClient sql) {
        Object programWide = new Object();
        return new SqlStrategy(
                tokens,
                sql,
                token -> {
                    synchronized (programWide) {
                        return sql.sql("SELECT 1 FROM lab_plain_spends WHERE token = ?")
                                        .param(token)
                                        .query()
                                        .singleColumn()
                                        .isEmpty()
                                && sql.sql("INSERT INTO lab_plain_spends (token) VALUES (?)")
                                                .param(token)
                                                .update()
                                        == 1;
                    }
                },
                "DELETE FROM lab_plain_spends WHERE token = ?");
    }

    @Override
    public String issue(@Nullable String businessType) {
        String token = tokens.create(businessType);
        long now = System.currentTimeMillis();
        sql.sql("DELETE FROM lab_tokens WHERE expires_at < ?").param(now).update();
        sql.sql("INSERT INTO lab_tokens (token, used, expires_at) VALUES (?, FALSE, ?)")
                .params(token, now + LabTokens.LIFE.toMillis())
                .update();
        return token;
    }

    @Override
    public void pass(@Nullable String presented, Runnable work) {
        String token = LabTokens.checked(presented);
        if (sql.sql("SELECT 1 FROM lab_tokens WHERE token = ? AND expires_at > ?")
                .params(token, System.currentTimeMillis())
                .query()
                .singleColumn()
                .isEmpty()) {
            throw new IdempotencyException(RefusalCode.TOKEN_INVALID);
        }
        LabTokens.work(take.test(token), work, () -> sql.sql(undo).param(token).update());
    }

    @Override
    public void forget(List<String> used) {
        sql.sql("DELETE FROM lab_tokens WHERE token IN (:tokens)")
                .param("tokens", used)
                .update();
    }
}
