package example

import com.jayway.jsonpath.JsonPath
import dev.onceguard.testing.Call
import dev.onceguard.testing.Reply
import org.assertj.core.api.Assertions.assertThat
import org.awaitility.Awaitility.await
import org.junit.jupiter.api.Test
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.ValueSource
import java.net.Socket
import java.util.UUID

class WebFluxHandlerTest : HandlerContract(Stack.WEBFLUX) {
    override fun awaitDeparture() = venue.awaitCall(key, "gone")
}

class MvcHandlerTest : HandlerContract(Stack.MVC) {
    /** Tomcat notices only when it writes. */
    override fun awaitDeparture() = Unit

    @Test
    fun `the container's timeout cancels nothing`() {
        venue.hold(seat)
        assertThat(book().header("Impatient", "yes").outcome()).isEqualTo("503")
        assertThat(book().outcome()).isEqualTo("409 in_progress")

        venue.release(seat)

        assertThat(onceEnded(book()).outcome()).isEqualTo("409 duplicate")
        assertThat(calls).containsExactly("charge", "reserve")
    }
}

/** What holds for suspend handlers on both web stacks. */
abstract class HandlerContract(
    stack: Stack,
) {
    private val app = stack.app
    protected val venue: WatchedVenue = app.bean(WatchedVenue::class.java)
    protected val key = UUID.randomUUID().toString()
    protected val seat = UUID.randomUUID().toString()
    protected val calls = venue.calls(seat)

    /** Returns once the server knows as much as it will of a client that has closed its connection. */
    protected abstract fun awaitDeparture()

    @Test
    fun `a retry gets the first response`() {
        assertThat(replayed(book(), 201).text()).contains(seat)
        assertThat(calls).containsExactly("charge", "reserve")
    }

    @Test
    fun `Unit is a result`() {
        assertThat(replayed(post("/resends").key(key).json("""{"seat":"$seat"}"""), 204).text()).isEmpty()
        assertThat(calls).containsExactly("mail")
    }

    @Test
    fun `null is a result`() {
        assertThat(replayed(keyed("/null"), 200).text()).isEmpty()
        assertThat(calls).containsExactly("refund")
    }

    @Test
    fun `an entity is replayed with its headers and generic body`() {
        val retry = replayed(keyed("/list"), 202)

        assertThat(retry.header("Seat")).isEqualTo(seat)
        assertThat(retry.seats()).containsExactly(seat)
        assertThat(calls).containsExactly("refund")
    }

    @ParameterizedTest
    @ValueSource(strings = ["/class", "/ruled"])
    fun `a class or a rule guards a handler`(path: String) {
        assertThat(post("$path/$seat").outcome()).isEqualTo("400 key_missing")
        replayed(keyed(path), 200)
        assertThat(calls).containsExactly("refund")
    }

    @Test
    fun `a Flow that a rule excludes runs unguarded`() {
        repeat(2) { assertThat(keyed("/ruled/flow").send().seats()).containsExactly(seat, seat) }
        assertThat(calls).hasSize(4)
    }

    @Test
    fun `a key is refused for another request`() {
        book().send()

        assertThat(book("$seat-2").outcome()).isEqualTo("422 key_reused")
        assertThat(venue.calls("$seat-2")).isEmpty()
    }

    @Test
    fun `of racing duplicates one runs`() {
        venue.hold(seat)
        val racers = List(16) { book().start() }
        await().until { racers.count { it.isDone } + calls.count { it == "reserve" } == racers.size }

        venue.release(seat)

        assertThat(racers.groupingBy { it.get().outcome() }.eachCount()).isEqualTo(mapOf("201" to 1, "409 in_progress" to 15))
        assertThat(calls).containsExactly("charge", "reserve")
    }

    @Test
    fun `with waitFor, racing duplicates get the first response`() {
        venue.hold(seat)
        val racers = List(8) { post("/patient/$seat").start() }
        await().until { calls.count { it == "arrive" } == racers.size }

        venue.release(seat)

        assertThat(racers.groupingBy { it.get().outcome() }.eachCount()).isEqualTo(mapOf("200" to 1, "200 replay" to 7))
        assertThat(racers.map { it.get().text() }.distinct()).hasSize(1)
        assertThat(calls).containsOnlyOnce("refund")
    }

    @Test
    fun `a failure frees the key, and the step is not repeated`() {
        venue.failOnce(seat)

        assertThat(book().outcome()).isEqualTo("500")
        assertThat(book().outcome()).isEqualTo("201")
        assertThat(calls).containsExactly("charge", "reserve", "reserve")
    }

    @ParameterizedTest
    @ValueSource(strings = ["/returned", "/thrown"])
    fun `an error status frees the key, unless replayFor names it`(path: String) {
        assertThat(List(2) { keyed("$path/403").outcome() }).containsExactly("403", "403")
        assertThat(List(2) { keyed("$path/402").outcome() }).containsExactly("402", "402 replay")
        assertThat(calls).hasSize(3)
    }

    @Test
    fun `work that withTimeout ends is in doubt`() {
        assertThat(List(2) { keyed("/timeout").outcome() }).containsExactly("500", "409 outcome_unknown")
        assertThat(calls).containsExactly("refund")
    }

    @Test
    fun `a client that goes away cancels nothing`() {
        venue.hold(seat)
        val body = """{"seat":"$seat"}"""
        val head = "POST /bookings HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        Socket("127.0.0.1", app.port()).use {
            it.getOutputStream().write("${head}Idempotency-Key: $key\r\nContent-Length: ${body.length}\r\n\r\n$body".toByteArray())
            venue.awaitCall(seat, "reserve")
        }
        awaitDeparture()
        assertThat(book().outcome()).isEqualTo("409 in_progress")

        venue.release(seat)
        val retry = onceEnded(book())

        assertThat(retry.outcome()).isEqualTo("201 replay")
        assertThat(retry.text()).contains(seat)
        assertThat(calls).containsExactly("charge", "reserve")
    }

    @Test
    fun `the attempt follows the coroutine to another dispatcher`() {
        val attempts = post("/attempts").key(key).send().objects()

        assertThat(attempts[0]["derivedKey"] as String).matches("[0-9a-f]{32}")
        assertThat(attempts[1]).isEqualTo(attempts[0])
    }

    @Test
    fun `a key is its caller's`() {
        val outcomes = listOf("ann", "bob", "ann").map { book().header("User", it).outcome() }

        assertThat(outcomes).containsExactly("201", "201", "201 replay")
        assertThat(calls).containsExactly("charge", "reserve", "charge", "reserve")
    }

    @ParameterizedTest
    @ValueSource(strings = ["/personal", "/personal-blocking"])
    fun `the caller follows the coroutine to a bean method`(path: String) {
        val (ann, bob, annAgain) = listOf("ann", "bob", "ann").map { post("$path/$seat").newKey().header("User", it).send() }

        assertThat(listOf(ann, bob, annAgain).map { it.outcome() }).containsOnly("200")
        assertThat(ann.text()).isEqualTo(annAgain.text()).isNotEqualTo(bob.text())
        assertThat(calls).hasSize(2)
    }

    @Test
    fun `a token is its caller's`() {
        val token = post("/tokens").header("User", "ann").send().text()
        val form = post("/form/$seat?token=$token")

        assertThat(form.header("User", "bob").outcome()).isEqualTo("400 token_invalid")
        replayed(form.header("User", "ann"), 200)
        assertThat(calls).containsExactly("refund")
    }

    @Test
    fun `an event that comes twice is acted on once`() {
        assertThat(cancel().send().text()).contains(seat).isEqualTo(cancel().send().text())
        assertThat(calls).containsExactly("refund", "mail")
    }

    @Test
    fun `a bean method's refusal reaches the client`() {
        venue.hold(seat)
        val first = cancel().start()
        venue.awaitCall(seat, "refund")

        assertThat(cancel().outcome()).isEqualTo("409 in_progress")
        assertThat(cancel("$seat-2").outcome()).isEqualTo("422 key_reused")

        venue.release(seat)
        assertThat(first.get().status()).isEqualTo(200)
        assertThat(calls).containsExactly("refund", "mail")
    }

    private fun post(path: String) = Call.to(app.port(), "POST", path)

    private fun keyed(path: String) = post("$path/$seat").key(key)

    protected fun book(seat: String = this.seat): Call = post("/bookings").key(key).json("""{"seat":"$seat"}""")

    private fun cancel(seat: String = this.seat) = post("/cancellations").json("""{"id":"$key","seat":"$seat"}""")

    protected fun onceEnded(call: Call): Reply = await().until({ call.send() }, { "in_progress" !in it.outcome() })

    /** Sends it twice, and returns the second response, which must be a replay of the first. */
    private fun replayed(
        call: Call,
        status: Int,
    ): Reply {
        val (first, retry) = List(2) { call.send() }
        assertThat(listOf(first.outcome(), retry.outcome())).containsExactly("$status", "$status replay")
        assertThat(retry.text()).isEqualTo(first.text())
        return retry
    }

    /** Read without Jackson, whose package depends on the Boot version. */
    private fun Reply.objects(): List<Map<String, Any?>> = JsonPath.read(text(), "$")

    private fun Reply.seats() = objects().map { it["seat"] }
}
