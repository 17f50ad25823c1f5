package dev.onceguard.encryption;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.springframework.test.util.ReflectionTestUtils.getField;

import dev.onceguard.spi.Row;
import dev.onceguard.store.Store;
import dev.onceguard.store.rows.MemoryStore;
import java.util.Map;

class MemorySealingTest extends SealingContract {
    @Override
    String[] store() {
        return new String[] {"onceguard.store=memory"};
    }

    private MemoryStore rows() {
        return (MemoryStore) getField(app.bean(Store.class), "rows");
    }

    /** A row has its texts as UTF-16, so it is shown a second time without their zero bytes. */
    @Override
    String contents() {
        StringBuilder all = new StringBuilder();
        for (Object row : ((Map<?, ?>) getField(rows(), "rows")).values()) {
            String data = new String(((Row) row).data(), ISO_8859_1);
            all.append(data).append(data.replace("\0", ""));
        }
        return all.toString();
    }
}
