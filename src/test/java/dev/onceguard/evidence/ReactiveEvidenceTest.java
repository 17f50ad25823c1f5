package dev.onceguard.evidence;

import dev.onceguard.testing.App;
import dev.onceguard.testing.ReactiveServer;
import org.junit.jupiter.api.Tag;

@Tag("full")
class ReactiveEvidenceTest extends EvidenceTest {
    @Override
    App startWith(String[] properties) {
        return App.start(ScriptedApps.WebFlux.class, ReactiveServer.properties("netty", properties));
    }
}
