package example

import dev.onceguard.IdempotencyGuard
import dev.onceguard.Idempotent
import dev.onceguard.Operation
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.Deferred
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.launch
import kotlinx.coroutines.withContext
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.params.ParameterizedClass
import org.junit.jupiter.params.provider.EnumSource
import org.springframework.beans.factory.ObjectProvider
import org.springframework.boot.autoconfigure.AutoConfigurations
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner
import org.springframework.boot.test.context.runner.WebApplicationContextRunner
import org.springframework.stereotype.Service
import org.springframework.web.bind.annotation.PostMapping
import org.springframework.web.bind.annotation.RestController
import kotlin.reflect.KClass

@ParameterizedClass
@EnumSource(Stack::class)
class StartupTest(
    private val stack: Stack,
) {
    @RestController
    class FlowHandler {
        @Idempotent("seats")
        @PostMapping("/seats")
        fun seats(): Flow<String> = flowOf("A1")
    }

    @RestController
    class SuspendingFlowHandler {
        @Idempotent("seats")
        @PostMapping("/seats")
        suspend fun seats(): Flow<String> = flowOf("A1")
    }

    @Service
    class FlowBean {
        @Idempotent("seats", key = "#row")
        fun seats(row: String): Flow<String> = flowOf(row)
    }

    @Service
    class SuspendingFlowBean {
        @Idempotent("seats", key = "#row")
        suspend fun seats(row: String): Flow<String> = flowOf(row)
    }

    @Service
    class DeferredBean {
        @Idempotent("seats", key = "#row")
        fun seat(row: String): Deferred<String> = CompletableDeferred(row)
    }

    @Service
    class TransactionalBean {
        @Idempotent("seats", key = "#row", transactional = true)
        suspend fun seat(row: String) = row
    }

    @Service
    class MisspeltKey {
        @Idempotent("seats", key = "#rows")
        suspend fun seat(row: String) = row
    }

    /** The compiler's plugin opens only classes with one of Spring's annotations. */
    class FinalBean {
        @Idempotent("seats", key = "#row")
        suspend fun seat(row: String) = row
    }

    @Service
    class CallsItself {
        @Idempotent("book", key = "#row")
        suspend fun book(
            row: String,
            seats: Int = 1,
        ) = row.repeat(seats)

        suspend fun afterSuspending() {
            delay(1)
            val row = withContext(Dispatchers.IO) { "A" }
            book(row, 2)
            delay(1)
        }

        suspend fun byDefault() = book("A")

        suspend fun inCoroutine() = coroutineScope { launch { delay(1).also { book("A", 1) } } }

        suspend fun inExtension() = bookFront()

        fun reference(): suspend (String, Int) -> String = ::book

        @Idempotent("hold", key = "#row")
        fun hold(row: String) = row

        fun inLambda() = lazy { hold("A") }

        fun inObject() =
            object : Runnable {
                override fun run() {
                    hold("A")
                }
            }
    }

    @Service
    class Booker {
        @Idempotent("book", key = "#row")
        suspend fun book(
            row: String,
            seats: Int = 1,
        ): String {
            delay(1)
            return row.repeat(seats)
        }
    }

    @Service
    class CallsItsProxy(
        private val self: ObjectProvider<CallsItsProxy>,
        private val guard: IdempotencyGuard,
    ) : Booker() {
        override suspend fun book(
            row: String,
            seats: Int,
        ): String {
            delay(1)
            return super.book(row, seats) + "!"
        }

        suspend fun throughTheProxy(): String {
            val proxy = self.getObject()
            delay(1)
            return proxy.book("A") + withContext(Dispatchers.IO) { proxy.book("B", 2) }
        }

        fun reference(): (String) -> String = self.getObject()::hold

        @Idempotent("hold", key = "#row")
        fun hold(row: String = "A") = row

        fun wrapped(row: String) = guard.run<String, Exception>(Operation.of("hold", row), String::class.java) { hold(row) }
    }

    @Test
    fun `a bean cannot call its own guarded function`() {
        val suspending = listOf("afterSuspending", "byDefault", "inCoroutine", "inExtension", "reference")
        assertThat(failureOf(CallsItself::class))
            .hasMessageContaining("book cannot take effect on the call from ${suspending.joinToString { "CallsItself.$it" }}: ")
            .hasMessageContaining("hold cannot take effect on the call from CallsItself.inLambda, CallsItself.inObject: ")
    }

    @Test
    fun `the compiler's helpers and calls through the proxy are no such calls`() {
        assertThat(failureOf(Booker::class)).isNull()
        assertThat(failureOf(CallsItsProxy::class)).isNull()
    }

    @Test
    fun `a handler cannot give a Flow`() {
        for (handler in listOf(FlowHandler::class, SuspendingFlowHandler::class)) {
            assertRefused(handler, "a stream cannot be stored and replayed. Return a whole value")
        }
    }

    @Test
    fun `a bean method cannot give a Flow or a Deferred`() {
        for (bean in listOf(FlowBean::class, SuspendingFlowBean::class, DeferredBean::class)) {
            assertRefused(bean, "the end of its work cannot be seen. Return a whole value")
        }
    }

    @Test
    fun `a suspend function cannot be transactional`() = assertRefused(TransactionalBean::class, "Remove transactional")

    @Test
    fun `a key must name a parameter`() = assertRefused(MisspeltKey::class, "#rows names no parameter")

    @Test
    fun `a final class is told of the compiler's plugin`() = assertRefused(FinalBean::class, "kotlin-spring")

    private fun assertRefused(
        bean: KClass<*>,
        cure: String,
    ) {
        assertThat(failureOf(bean)).hasStackTraceContaining(cure)
    }

    private fun failureOf(bean: KClass<*>): Throwable? {
        val guard = AutoConfigurations.of(OnceguardAutoConfiguration::class.java)
        var failure: Throwable? = null
        when (stack) {
            Stack.WEBFLUX -> {
                ReactiveWebApplicationContextRunner().withConfiguration(guard).withPropertyValues(STORE).withBean(bean.java).run {
                    failure =
                        it.startupFailure
                }
            }

            Stack.MVC -> {
                WebApplicationContextRunner().withConfiguration(guard).withPropertyValues(STORE).withBean(bean.java).run {
                    failure =
                        it.startupFailure
                }
            }
        }
        return failure
    }
}

private suspend fun StartupTest.CallsItself.bookFront() = book("A", 1)

private const val STORE = "onceguard.store=memory"
