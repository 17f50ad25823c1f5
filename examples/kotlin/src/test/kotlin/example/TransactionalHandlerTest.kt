package example

import dev.onceguard.testing.Call
import org.assertj.core.api.Assertions.assertThat
import org.awaitility.Awaitility.await
import org.junit.jupiter.api.AutoClose
import org.junit.jupiter.api.BeforeEach
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestInstance
import java.net.Socket
import java.util.UUID

/** What a client sees of a `@Transactional suspend` handler that calls a guarded `suspend` bean. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TransactionalHandlerTest {
    @AutoClose
    private val bank = Bank()

    private val teller = bank.app.bean(Teller::class.java)
    private lateinit var key: String

    @BeforeEach
    fun newKey() {
        key = UUID.randomUUID().toString()
    }

    @Test
    fun `after a commit a retry gets the first result`() {
        val first = post("default").send()
        val retry = onceEnded(post("default"))

        assertThat(listOf(first.status(), retry.status())).containsExactly(200, 200)
        assertThat(retry.text()).isEqualTo(first.text())
        assertThat(bank.sides(key)).containsExactly("credit", "debit")
    }

    @Test
    fun `a handler that fails after the call leaves no rows and the run in doubt`() {
        assertThat(post("default").header("Script", "fail").outcome()).isEqualTo("500")

        assertThat(onceEnded(post("default")).outcome()).isEqualTo("409 outcome_unknown")
        assertThat(bank.sides(key)).isEmpty()
    }

    @Test
    fun `under RERUN a handler that fails after the call frees the key`() {
        assertThat(post("rerun").header("Script", "fail").outcome()).isEqualTo("500")
        assertThat(bank.sides(key)).isEmpty()

        assertThat(onceEnded(post("rerun")).outcome()).isEqualTo("200")
        assertThat(bank.sides(key)).containsExactly("credit", "debit")
    }

    @Test
    fun `a client that leaves midway leaves neither side and the run in doubt`() {
        leaveMidway("default")

        assertThat(onceEnded(post("default")).outcome()).isEqualTo("409 outcome_unknown")
        assertThat(bank.sides(key)).isEmpty()
    }

    @Test
    fun `under RERUN a client that leaves midway frees the key`() {
        leaveMidway("rerun")

        assertThat(onceEnded(post("rerun")).outcome()).isEqualTo("200")
        assertThat(bank.sides(key)).containsExactly("credit", "debit")
    }

    private fun post(onCrash: String) = bank.app.post("/$onCrash/$key")

    private fun onceEnded(call: Call) = await().until(call::send) { it.outcome() != "409 in_progress" }

    /** Leaves after the debit. Work that has outlived the transaction is then let go on to its credit. */
    private fun leaveMidway(onCrash: String) {
        Socket("127.0.0.1", bank.app.port()).use {
            it.getOutputStream().write("POST /$onCrash/$key HTTP/1.1\r\nHost: localhost\r\nScript: hold\r\n\r\n".toByteArray())
            await().until { teller.holds(key) }
        }
        bank.awaitNoTransaction()
        teller.release(key)
    }
}
