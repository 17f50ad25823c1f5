package dev.onceguard.finishing;

import dev.onceguard.encryption.CardApp;

class MemoryFinishingTest extends OperatorContract {
    @Override
    String[] store() {
        return new String[] {"onceguard.store=memory", "onceguard.encryption.keys=" + CardApp.KEY_A};
    }
}
