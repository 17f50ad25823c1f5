package dev.onceguard.core.transaction;

import static java.util.Objects.requireNonNull;

import dev.onceguard.store.PrivateField;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionContext;

/**
 * A savepoint of an R2DBC transaction, which Spring numbers from 1 on each connection. No reactive callback says when one
 * is set, or in which transaction, so Spring's own fields must.
 */
record Savepoint(Object connection, int number) {
    static void checkFields() {
        Stream.of(PrivateField.R2DBC_SAVEPOINT_COUNT, PrivateField.R2DBC_SAVEPOINT_NAME, PrivateField.R2DBC_CONNECTION)
                .forEach(PrivateField::checkIfPresent);
    }

    /** The one that each connection of the transaction has set last. */
    static List<Savepoint> latestIn(TransactionContext transaction) {
        return transaction.getResources().values().stream()
                .filter(PrivateField.R2DBC_SAVEPOINT_COUNT::isIn)
                .map(connection -> new Savepoint(
                        connection, (int) requireNonNull(PrivateField.R2DBC_SAVEPOINT_COUNT.read(connection))))
                .filter(latest -> latest.number > 0)
                .toList();
    }

    /** Null for the nested transaction of another manager. Spring has none that sets savepoints. */
    static @Nullable Savepoint of(TransactionExecution nested) {
        if (!(nested instanceof GenericReactiveTransaction status
                && PrivateField.R2DBC_SAVEPOINT_NAME.isIn(status.getTransaction()))) {
            return null;
        }
        Object name = PrivateField.R2DBC_SAVEPOINT_NAME.read(status.getTransaction());
        Object connection = PrivateField.R2DBC_CONNECTION.read(status.getTransaction());
        return name == null || connection == null
                ? null
                : new Savepoint(connection, Integer.parseInt(name.toString().replaceAll("\\D", "")));
    }

    /** A savepoint that is rolled back was still open, so it covers all that began once it had been set. */
    boolean covers(Savepoint latest) {
        return connection.equals(latest.connection) && number <= latest.number;
    }
}
