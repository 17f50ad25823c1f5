package dev.onceguard.contract;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Job;
import dev.onceguard.testing.ReactiveServer;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("full")
class WebFluxContractTest {
    @AutoClose
    static final App netty = startOn("netty");

    @AutoClose
    static final App tomcat = startOn("tomcat");

    @AutoClose
    static final App earlyNetty = startOn("netty", HandlerContract.EARLY);

    @AutoClose
    static final App earlyTomcat = startOn("tomcat", HandlerContract.EARLY);

    private static App startOn(String server, String... more) {
        return App.start(
                WebFluxRoutes.class,
                ReactiveServer.properties(
                        server,
                        HandlerContract.properties(
                                Stream.concat(Stream.of("onceguard.caller.headers=User"), Stream.of(more))
                                        .toArray(String[]::new))));
    }

    @Nested
    class OnNetty extends HandlerContract {
        @Override
        protected App server() {
            return netty;
        }

        @Override
        App early() {
            return earlyNetty;
        }
    }

    @Nested
    class OnTomcat extends HandlerContract {
        @Override
        protected App server() {
            return tomcat;
        }

        @Override
        App early() {
            return earlyTomcat;
        }

        /** It is a race, which a Tomcat that reuses its processors loses in a few rounds of a hundred. */
        @Test
        void anAnswerToAClientThatHasLeftHarmsNoOtherConnection() throws IOException {
            for (int round = 0; round < 150; round++) {
                leaveDuring(Job.create());
            }
        }
    }
}
