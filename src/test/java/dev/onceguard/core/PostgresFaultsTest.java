package dev.onceguard.core;

class PostgresFaultsTest extends SqlFaults {
    @Override
    String kind() {
        return "postgresql";
    }
}
