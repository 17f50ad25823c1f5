package example

import kotlinx.coroutines.CompletableDeferred
import org.springframework.transaction.annotation.Transactional
import org.springframework.web.bind.annotation.PathVariable
import org.springframework.web.bind.annotation.PostMapping
import org.springframework.web.bind.annotation.RequestHeader
import org.springframework.web.bind.annotation.RestController
import java.util.concurrent.ConcurrentHashMap

/** Handlers that have a transaction and no guard, and call the guarded [Ledger]. */
@RestController
class Teller(
    private val ledger: Ledger,
) {
    private val held = ConcurrentHashMap<String, CompletableDeferred<Unit>>()

    /** The header `Script` makes it `fail` after the transfer, or `hold` between the debit and the credit. */
    @Transactional
    @PostMapping("/{onCrash}/{key}")
    suspend fun transfer(
        @PathVariable onCrash: String,
        @PathVariable key: String,
        @RequestHeader("Script") script: String?,
    ): String {
        val between = suspend { if (script == "hold") CompletableDeferred<Unit>().also { held[key] = it }.await() }
        val id = if (onCrash == "rerun") ledger.transferOrRerun(key, between) else ledger.transfer(key, between)
        check(script != "fail") { "The handler has failed" }
        return id
    }

    fun holds(key: String) = held.containsKey(key)

    fun release(key: String) {
        held.getValue(key).complete(Unit)
    }
}
