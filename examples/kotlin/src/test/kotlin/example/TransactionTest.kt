package example

import dev.onceguard.IdempotencyException
import dev.onceguard.RefusalCode
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import org.assertj.core.api.Assertions.assertThat
import org.awaitility.Awaitility.await
import org.junit.jupiter.api.AutoClose
import org.junit.jupiter.api.BeforeEach
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestInstance
import org.junit.jupiter.api.Timeout
import org.junit.jupiter.api.assertThrows
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.EnumSource
import org.springframework.transaction.ReactiveTransactionManager
import org.springframework.transaction.reactive.TransactionalOperator
import org.springframework.transaction.reactive.executeAndAwait
import java.io.IOException
import java.util.UUID

/** Guarded `suspend` functions and R2DBC transactions, on PostgreSQL. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(90)
class TransactionTest {
    /** How the caller opens its transaction. */
    enum class Caller { ANNOTATION, OPERATOR }

    class Declined : RuntimeException()

    @AutoClose
    private val bank = Bank()

    private val ledger = bank.app.bean(Ledger::class.java)
    private val operator = TransactionalOperator.create(bank.app.bean(ReactiveTransactionManager::class.java))
    private lateinit var key: String

    @BeforeEach
    fun newKey() {
        key = UUID.randomUUID().toString()
    }

    @ParameterizedTest
    @EnumSource
    fun `the record is done only at the caller's commit`(caller: Caller) =
        test {
            lateinit var first: String
            caller.inTransaction {
                first = ledger.transfer(key) {}
                assertThat(ledger.transfer(key) {}).isEqualTo(first)
                assertThat(repeatNow { ledger.transfer(key) {} }).isEqualTo(RefusalCode.IN_PROGRESS)
                assertThat(sides()).isEmpty()
            }
            assertThat(repeatOnceOver { ledger.transfer(key) {} }).isEqualTo(first)
            assertThat(sides()).containsExactly("credit", "debit")
        }

    @ParameterizedTest
    @EnumSource
    fun `the caller's rollback takes the rows and leaves the run in doubt`(caller: Caller) =
        test {
            caller.rollBackAfter { ledger.transfer(key) {} }
            assertThat(repeatOnceOver { ledger.transfer(key) {} }).isEqualTo(RefusalCode.OUTCOME_UNKNOWN)
            assertThat(sides()).isEmpty()
        }

    @ParameterizedTest
    @EnumSource
    fun `under RERUN the caller's rollback frees the key`(caller: Caller) =
        test {
            caller.rollBackAfter { ledger.transferOrRerun(key) {} }
            assertThat(sides()).isEmpty()
            assertThat(repeatOnceOver { ledger.transferOrRerun(key) {} }).isInstanceOf(String::class.java)
            assertThat(sides()).containsExactly("credit", "debit")
        }

    @ParameterizedTest
    @EnumSource
    fun `a caller that is cancelled midway leaves neither side and the run in doubt`(caller: Caller) =
        test {
            caller.cancelMidway { between -> ledger.transfer(key, between) }
            assertThat(repeatOnceOver { ledger.transfer(key) {} }).isEqualTo(RefusalCode.OUTCOME_UNKNOWN)
            assertThat(sides()).isEmpty()
        }

    @ParameterizedTest
    @EnumSource
    fun `under RERUN a caller that is cancelled midway frees the key`(caller: Caller) =
        test {
            caller.cancelMidway { between -> ledger.transferOrRerun(key, between) }
            assertThat(repeatOnceOver { ledger.transferOrRerun(key) {} }).isInstanceOf(String::class.java)
            assertThat(sides()).containsExactly("credit", "debit")
        }

    @ParameterizedTest
    @EnumSource
    fun `a lost reply to the caller's COMMIT leaves the run in doubt`(caller: Caller) =
        test {
            assertThrows<RuntimeException> { caller.inTransaction { ledger.transfer(key) { bank.loseNextCommitReply() } } }
            assertThat(repeatOnceOver { ledger.transfer(key) {} }).isEqualTo(RefusalCode.OUTCOME_UNKNOWN)
            await().untilAsserted { assertThat(sides()).containsExactly("credit", "debit") }
        }

    @Test
    fun `a lost reply to the work's own COMMIT leaves the run in doubt`() =
        test {
            assertThrows<RuntimeException> { ledger.transferInOwnTransaction(key) { bank.loseNextCommitReply() } }
            assertThat(repeatOnceOver { ledger.transferInOwnTransaction(key) {} }).isEqualTo(RefusalCode.OUTCOME_UNKNOWN)
            await().untilAsserted { assertThat(sides()).containsExactly("credit", "debit") }
        }

    @Test
    fun `a checked exception commits and leaves the run in doubt`() =
        test {
            assertThrows<IOException> { ledger.transferInOwnTransaction(key) { throw IOException() } }
            assertThat(repeatOnceOver { ledger.transferInOwnTransaction(key) {} }).isEqualTo(RefusalCode.OUTCOME_UNKNOWN)
            assertThat(sides()).containsExactly("debit")
        }

    @Test
    fun `an unchecked exception rolls back and frees the key`() =
        test {
            assertThrows<Declined> { ledger.transferInOwnTransaction(key) { throw Declined() } }
            assertThat(repeatOnceOver { ledger.transferInOwnTransaction(key) {} }).isInstanceOf(String::class.java)
            assertThat(sides()).containsExactly("credit", "debit")
        }

    private fun test(body: suspend CoroutineScope.() -> Unit) = runBlocking(Dispatchers.IO, body)

    private suspend fun Caller.inTransaction(body: suspend () -> Unit) {
        // Reactor's threads must not block, and the bodies do.
        val offTheLoop = suspend { withContext(Dispatchers.IO) { body() } }
        when (this) {
            Caller.ANNOTATION -> ledger.inTransaction(offTheLoop)
            Caller.OPERATOR -> operator.executeAndAwait { offTheLoop() }
        }
    }

    private suspend fun Caller.rollBackAfter(call: suspend () -> Unit) {
        assertThrows<Declined> {
            inTransaction {
                call()
                throw Declined()
            }
        }
    }

    /** Cancels after the debit. Work that has outlived the transaction is then let go on to its credit. */
    private suspend fun Caller.cancelMidway(transfer: suspend (between: suspend () -> Unit) -> Unit) =
        coroutineScope {
            val debited = CompletableDeferred<Unit>()
            val resumed = CompletableDeferred<Unit>()
            val call =
                launch {
                    inTransaction {
                        transfer {
                            debited.complete(Unit)
                            resumed.await()
                        }
                    }
                }
            debited.await()
            call.cancelAndJoin()
            bank.awaitNoTransaction()
            resumed.complete(Unit)
        }

    /** The result of a call from outside any transaction, or the code of its refusal. */
    private fun repeatNow(call: suspend () -> String): Any =
        try {
            runBlocking { call() }
        } catch (refusal: IdempotencyException) {
            refusal.code()
        }

    private fun repeatOnceOver(call: suspend () -> String): Any = await().until({ repeatNow(call) }) { it != RefusalCode.IN_PROGRESS }

    private fun sides() = bank.sides(key)
}
