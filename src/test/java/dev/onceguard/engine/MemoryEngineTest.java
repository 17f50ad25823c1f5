package dev.onceguard.engine;

import dev.onceguard.testing.App;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** The memory store has one instance, and no link to break. */
@Tag("full")
class MemoryEngineTest {
    @AutoClose
    private final App app = App.start(EngineApp.class, Instances.properties(List.of("onceguard.store=memory")));

    @TestFactory
    List<DynamicTest> underFaults() {
        Cases cases = new Cases();
        new OneInstanceCases(app).addTo(cases);
        return cases.tests();
    }
}
