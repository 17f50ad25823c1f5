package dev.onceguard.sweep;

import java.time.Duration;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.boot.tomcat.reactive.TomcatReactiveWebServerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** What the bank runs on. */
enum WebServer {
    /** It sees a client leave at once, unless the request's body is still unread. */
    NETTY(OnNetty.class, Duration.ofMillis(200)),
    /** It mostly sees that only when it next writes. */
    TOMCAT(OnTomcat.class, Duration.ofMillis(10));

    final Class<?> application;
    /** The longest wait for it to end a request whose client has left. */
    final Duration notice;

    WebServer(Class<?> application, Duration notice) {
        this.application = application;
        this.notice = notice;
    }

    @Import(Bank.class)
    static class OnNetty {
        @Bean
        NettyReactiveWebServerFactory netty() {
            return new NettyReactiveWebServerFactory();
        }
    }

    @Import(Bank.class)
    static class OnTomcat {
        @Bean
        TomcatReactiveWebServerFactory tomcat() {
            return new TomcatReactiveWebServerFactory();
        }
    }
}
