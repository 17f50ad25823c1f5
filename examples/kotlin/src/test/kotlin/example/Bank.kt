package example

import dev.onceguard.testing.Database
import dev.onceguard.testing.FaultProxy
import dev.onceguard.testing.R2dbc
import dev.onceguard.testing.ReactiveServer
import org.awaitility.Awaitility.await
import org.springframework.boot.autoconfigure.EnableAutoConfiguration
import org.springframework.context.annotation.Import
import org.springframework.transaction.annotation.EnableTransactionManagement

/** A WebFlux application that reaches its own PostgreSQL through R2DBC and a proxy. */
class Bank : AutoCloseable {
    @EnableAutoConfiguration
    @EnableTransactionManagement
    @Import(ReactiveServer::class, R2dbc::class, Ledger::class, Teller::class)
    class Application

    private val database = Database("postgresql").apply { sql().sql("CREATE TABLE entries (key TEXT, side TEXT)").update() }
    private val link = FaultProxy(database.port)
    val app = Stack.WEBFLUX.start(Application::class.java, R2dbc.property(link.port()))

    /** The committed rows. */
    fun sides(key: String) =
        database
            .sql()
            .sql("SELECT side FROM entries WHERE key = ? ORDER BY side")
            .param(key)
            .query(String::class.java)
            .list()

    fun loseNextCommitReply() = link.cutAfter.set("COMMIT")

    fun awaitNoTransaction() =
        await().until { database.count("SELECT COUNT(*) FROM pg_stat_activity WHERE state = 'idle in transaction'") == 0L }

    override fun close() {
        app.close()
        link.close()
        database.close()
    }
}
