package example

import dev.onceguard.IdempotencyGuard
import dev.onceguard.Operation
import dev.onceguard.Step
import dev.onceguard.Steps
import dev.onceguard.autoconfigure.OnceguardAutoConfiguration
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.boot.autoconfigure.AutoConfigurations
import org.springframework.boot.test.context.runner.ApplicationContextRunner

class UndoTest {
    private val calls = mutableListOf<String>()

    @Test
    fun `a failed Result has the steps undone, as its exception would`() {
        ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(OnceguardAutoConfiguration::class.java))
            .withPropertyValues("onceguard.store=memory")
            .run { context ->
                val steps = context.getBean(Steps::class.java)
                val booking = Operation.of("book", "7A").withUndoFor(listOf(IllegalStateException::class.java))

                context.getBean(IdempotencyGuard::class.java).run<Any, Exception>(booking, Any::class.java) {
                    runCatching { book(steps) }
                }
            }

        assertThat(calls).containsExactly("charge", "refund")
    }

    private fun book(steps: Steps) {
        steps.runWithoutResult<Exception>(Step.of("charge").withUndo { _, _ -> calls.add("refund") }) { calls.add("charge") }
        error("The seat is taken")
    }
}
