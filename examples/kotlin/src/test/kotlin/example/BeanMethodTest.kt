package example

import dev.onceguard.IdempotencyException
import dev.onceguard.RefusalCode
import kotlinx.coroutines.CoroutineName
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.TimeoutCancellationException
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import org.assertj.core.api.Assertions.assertThat
import org.awaitility.Awaitility.await
import org.junit.jupiter.api.Assumptions.assumeFalse
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.Timeout
import org.junit.jupiter.api.assertThrows
import org.junit.jupiter.params.ParameterizedClass
import org.junit.jupiter.params.provider.EnumSource
import org.springframework.core.SpringVersion
import java.io.IOException
import java.util.UUID

@ParameterizedClass
@EnumSource(Stack::class)
@Timeout(30)
class BeanMethodTest(
    stack: Stack,
) {
    private val desk = stack.app.bean(Desk::class.java)
    private val venue = stack.app.bean(WatchedVenue::class.java)
    private val seat = UUID.randomUUID().toString()
    private val calls = venue.calls(seat)

    @Test
    fun `Unit is replayed`() = test { assertThat(replayed { desk.unit(seat) }).isEqualTo(Unit) }

    @Test
    fun `null is replayed`() = test { assertThat(replayed { desk.nothing(seat) }).isNull() }

    @Test
    fun `a primitive is replayed`() = test { replayed { desk.number(seat) } }

    @Test
    fun `a generic result is replayed as its declared type`() =
        test { assertThat(replayed { desk.nested(seat) }.getValue(seat).single().seat).isEqualTo(seat) }

    @Test
    fun `a superclass's type variable is resolved`() = test { assertThat(replayed { desk.variable(seat) }.seat).isEqualTo(seat) }

    @Test
    fun `a value class is replayed`() {
        // Spring 6's proxies do not unbox one that is ready before its caller has suspended.
        assumeFalse(SpringVersion.getVersion()!!.startsWith("6."))
        test { replayed { desk.code(seat).text } }
    }

    @Test
    fun `a value class is a key`() = test { replayed { desk.byCode(Code(seat)) } }

    @Test
    fun `a failed Result frees its key, as its exception would`() =
        test {
            venue.failOnce(seat)

            assertThat(desk.result(seat).isFailure).isTrue()
            assertThat(desk.result(seat).isSuccess).isTrue()
            assertThat(venue.calls(seat)).containsExactly("refund", "refund")
        }

    @Test
    fun `an interface's annotation counts`() = test { replayed { desk.inherited(seat) } }

    @Test
    fun `expressions name parameters, and see their defaults`() =
        test {
            replayed { desk.named("sorry", seat) }

            assertThat(desk.named("sorry", seat, night = 2).note).isEqualTo("sorry 2")
            assertThat(refusal { desk.named("other", seat, night = 1) }).isEqualTo(RefusalCode.KEY_REUSED)
        }

    @Test
    fun `a fingerprint can name the last parameter`() =
        test {
            replayed { desk.noted(seat, "sorry") }

            assertThat(refusal { desk.noted(seat, "other") }).isEqualTo(RefusalCode.KEY_REUSED)
        }

    @Test
    fun `a context parameter does not shift the names`() {
        val (first, other, repeat) = listOf(seat, "$seat-2", seat).map { context("Clerk of $seat") { desk.chargeInContext(it, 1) } }

        assertThat(repeat).isEqualTo(first).isNotEqualTo(other)
    }

    @Test
    fun `debounce compares the arguments without the continuation`() =
        test {
            desk.debounced(seat)

            assertThat(refusal { desk.debounced(seat) }).isEqualTo(RefusalCode.DUPLICATE)
            desk.debounced("$seat-2")
        }

    @Test
    fun `with waitFor, racing calls get the first result`() =
        test {
            venue.hold(seat)
            val racers = List(8) { async(Dispatchers.Default) { desk.patient(seat) } }
            await().until { calls.count { it == "arrive" } == racers.size }

            venue.release(seat)

            assertThat(racers.awaitAll().distinct()).hasSize(1)
            assertThat(calls).containsOnlyOnce("refund")
        }

    @Test
    fun `a failure frees the key`() =
        test {
            venue.failOnce(seat)

            assertThat(assertThrows<IllegalStateException> { desk.nested(seat) }).hasMessage("The venue is down")
            assertThat(desk.nested(seat)).isEqualTo(desk.nested(seat))
            assertThat(calls).containsExactly("refund", "refund")
        }

    @Test
    fun `a checked exception is not wrapped, though the function never suspended`() =
        test { repeat(2) { assertThat(assertThrows<IOException> { desk.checked(seat) }).hasMessage(seat) } }

    @Test
    fun `work that withTimeout ends is in doubt`() =
        test {
            assertThrows<TimeoutCancellationException> { desk.timeout(seat) }
            assertThat(refusal { desk.timeout(seat) }).isEqualTo(RefusalCode.OUTCOME_UNKNOWN)
        }

    @Test
    fun `a cancelled coroutine does not cancel the method that it called`() =
        test {
            venue.hold(seat)
            val caller = launch(Dispatchers.Default) { desk.nested(seat) }
            venue.awaitCall(seat, "refund")

            caller.cancelAndJoin()
            assertThat(refusal { desk.nested(seat) }).isEqualTo(RefusalCode.IN_PROGRESS)

            venue.release(seat)
            await().ignoreException(IdempotencyException::class.java).until { seat in runBlocking { desk.nested(seat) } }
            assertThat(calls).containsExactly("refund")
        }

    @Test
    fun `the work knows its attempt`() = test { assertThat(desk.attempt(seat).derivedKey()).matches("[0-9a-f]{32}") }

    @Test
    fun `the work has its caller's coroutine context`() =
        test { assertThat(withContext(CoroutineName("night")) { desk.coroutineName(seat) }).isEqualTo("night") }

    private fun test(body: suspend CoroutineScope.() -> Unit) = runBlocking(block = body)

    private suspend fun refusal(call: suspend () -> Unit) = assertThrows<IdempotencyException> { call() }.code()

    /** Calls twice, and returns the second result, which must be the first one again. */
    private suspend fun <T> replayed(call: suspend () -> T): T {
        val (first, repeat) = List(2) { call() }
        assertThat(repeat).isEqualTo(first)
        assertThat(calls).containsExactly("refund")
        return repeat
    }
}
