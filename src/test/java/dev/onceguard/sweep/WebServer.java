package dev.onceguard.sweep;

import java.time.Duration;

/** What the bank runs on. */
enum WebServer {
    /** It sees a client leave at once, unless the request's body is still unread. */
    NETTY(Duration.ofMillis(200)),
    /** It mostly sees that only when it next writes. */
    TOMCAT(Duration.ofMillis(10));

    /** The longest wait for it to end a request whose client has left. */
    final Duration notice;

    WebServer(Duration notice) {
        this.notice = notice;
    }
}
