package example.checkout;

import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

class SqlCrashTest extends CrashTest {
    @DynamicPropertySource
    static void store(DynamicPropertyRegistry properties) {
        properties.add("onceguard.store", () -> "jdbc");
    }
}
