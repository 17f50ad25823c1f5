package example

import dev.onceguard.Idempotent
import dev.onceguard.OnCrash
import org.springframework.r2dbc.core.DatabaseClient
import org.springframework.r2dbc.core.await
import org.springframework.stereotype.Service
import org.springframework.transaction.annotation.Transactional
import java.util.UUID

/** Transfers through R2DBC. Each writes a debit, calls `between`, writes a credit, and returns an id of its own. */
@Service
class Ledger(
    private val sql: DatabaseClient,
) {
    @Idempotent("transfer", key = "#key")
    suspend fun transfer(
        key: String,
        between: suspend () -> Unit,
    ): String = write(key, between)

    @Idempotent("rerun", key = "#key", onCrash = OnCrash.RERUN)
    suspend fun transferOrRerun(
        key: String,
        between: suspend () -> Unit,
    ): String = write(key, between)

    @Idempotent("own_transaction", key = "#key")
    @Transactional
    suspend fun transferInOwnTransaction(
        key: String,
        between: suspend () -> Unit,
    ): String = write(key, between)

    /** A caller that has a transaction and no guard. */
    @Transactional
    suspend fun inTransaction(body: suspend () -> Unit) = body()

    private suspend fun write(
        key: String,
        between: suspend () -> Unit,
    ): String {
        enter(key, "debit")
        between()
        enter(key, "credit")
        return UUID.randomUUID().toString()
    }

    private suspend fun enter(
        key: String,
        side: String,
    ) = sql
        .sql("INSERT INTO entries VALUES (:key, :side)")
        .bind("key", key)
        .bind("side", side)
        .await()
}
