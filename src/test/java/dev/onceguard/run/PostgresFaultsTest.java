package dev.onceguard.run;

import org.springframework.transaction.annotation.Isolation;

class PostgresFaultsTest extends SqlFaults {
    @Override
    String kind() {
        return "postgresql";
    }

    @Override
    boolean hidesNewerRows(Isolation isolation) {
        return isolation == Isolation.REPEATABLE_READ || isolation == Isolation.SERIALIZABLE;
    }
}
