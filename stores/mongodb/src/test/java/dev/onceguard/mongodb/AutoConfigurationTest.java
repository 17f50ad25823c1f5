package dev.onceguard.mongodb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.spi.RecordStore;
import dev.onceguard.store.rows.MemoryStore;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class AutoConfigurationTest {
    private final ApplicationContextRunner runner =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(MongoStoreAutoConfiguration.class));

    @Test
    void theDependencyAloneChangesNoStore() {
        runner.run(context -> assertThat(context).doesNotHaveBean(RecordStore.class));
        runner.withPropertyValues("onceguard.store=jdbc")
                .run(context -> assertThat(context).doesNotHaveBean(RecordStore.class));
    }

    @Test
    void aDisabledGuardNeedsNoMongoDb() {
        runner.withPropertyValues("onceguard.store=mongodb", "onceguard.enabled=false")
                .run(context -> assertThat(context).doesNotHaveBean(RecordStore.class));
    }

    @Test
    void theApplicationsOwnStoreWins() {
        runner.withPropertyValues("onceguard.store=mongodb")
                .withBean(RecordStore.class, () -> new MemoryStore(1024, System::currentTimeMillis))
                .run(context -> assertThat(context).getBean(RecordStore.class).isInstanceOf(MemoryStore.class));
    }
}
