package dev.onceguard.core;

class MariaDbFaultsTest extends SqlFaults {
    @Override
    String kind() {
        return "mariadb";
    }
}
