package example

import dev.onceguard.testing.App
import dev.onceguard.testing.ReactiveServer
import example.tickets.TicketsApplication
import jakarta.servlet.http.HttpServletRequest
import jakarta.servlet.http.HttpServletResponse
import org.springframework.context.annotation.Bean
import org.springframework.context.annotation.Import
import org.springframework.core.Ordered
import org.springframework.core.annotation.Order
import org.springframework.web.server.WebFilter
import org.springframework.web.servlet.AsyncHandlerInterceptor
import org.springframework.web.servlet.handler.MappedInterceptor

/** The application on each web stack. It starts once, and ends with the tests' JVM. */
enum class Stack(
    private val type: String,
    private val source: Class<*>,
) {
    WEBFLUX("reactive", OnWebFlux::class.java),
    MVC("servlet", OnMvc::class.java),
    ;

    val app: App by lazy {
        start(
            source,
            "onceguard.caller.headers=User",
            "onceguard.routes[0].type=ruled",
            "onceguard.routes[0].paths=/ruled/**",
            "onceguard.routes[0].exclude=/ruled/flow/*",
        )
    }

    fun start(
        source: Class<*>,
        vararg properties: String,
    ): App =
        App.start(
            source,
            "spring.main.web-application-type=$type",
            "spring.config.name=application",
            // For ReactiveServer. Spring Boot would prefer Tomcat, which the tests have too.
            "test.server=netty",
            // Boot 3.5 would want a database for every application that has R2DBC on its class path.
            "spring.autoconfigure.exclude=org.springframework.boot.autoconfigure.r2dbc.R2dbcAutoConfiguration",
            *properties,
        )
}

@Import(TicketsApplication::class, WatchedVenue::class, Desk::class, Handlers::class, RuledHandlers::class, AnnotatedHandlers::class)
class Watched

@Import(ReactiveServer::class, Watched::class)
class OnWebFlux {
    /** Notes under a request's key that the server has seen its client go. */
    @Bean
    @Order(Ordered.HIGHEST_PRECEDENCE)
    fun departures(venue: WatchedVenue) =
        WebFilter { exchange, chain ->
            val key =
                exchange.request.headers
                    .getFirst("Idempotency-Key")
                    .orEmpty()
            chain.filter(exchange).doOnCancel { venue.calls(key).add("gone") }
        }
}

@Import(Watched::class)
class OnMvc {
    /** Makes the container give up on a request that has the header Impatient. */
    @Bean
    fun impatience() =
        MappedInterceptor(
            null,
            object : AsyncHandlerInterceptor {
                override fun afterConcurrentHandlingStarted(
                    request: HttpServletRequest,
                    response: HttpServletResponse,
                    handler: Any,
                ) {
                    if (request.getHeader("Impatient") != null) {
                        request.asyncContext.timeout = 1
                    }
                }
            },
        )
}
