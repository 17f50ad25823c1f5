package dev.onceguard.run;

class MySqlFaultsTest extends MySqlDialectFaults {
    @Override
    String kind() {
        return "mysql";
    }

    /** No test here: it takes two minutes, and MariaDB takes the same statements through it. */
    @Override
    void throughFourKillsEveryKeyHasOneRowAndEveryClientIsToldIt() {}
}
