package dev.onceguard.senders;

class MemorySendersTest extends SenderContract {
    @Override
    String[] store() {
        return new String[] {"onceguard.store=memory"};
    }
}
