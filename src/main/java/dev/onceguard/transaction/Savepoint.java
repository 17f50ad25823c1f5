package dev.onceguard.transaction;

import static java.util.Objects.requireNonNull;

import dev.onceguard.store.PrivateField;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionContext;

/**
 * A savepoint of an R2DBC transaction, which Spring numbers from 1 on each connection; 0 is its beginning.
 * No reactive callback says when one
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
                .toList();
    }

    /** Where a rollback of it goes back to. Empty for another manager's transaction: Spring has none that sets savepoints. */
    static Optional<Savepoint> of(TransactionExecution transaction) {
        if (!(transaction instanceof GenericReactiveTransaction status
                && PrivateField.R2DBC_SAVEPOINT_NAME.isIn(status.getTransaction()))) {
            return Optional.empty();
        }
        Object name = PrivateField.R2DBC_SAVEPOINT_NAME.read(status.getTransaction());
        int number = name == null ? 0 : Integer.parseInt(name.toString().replaceAll("\\D", ""));
        return Optional.ofNullable(PrivateField.R2DBC_CONNECTION.read(status.getTransaction()))
                .map(connection -> new Savepoint(connection, number));
    }

    boolean isBeginning() {
        return number == 0;
    }

    /** A savepoint that is rolled back was still open, so it covers all that began once it had been set. */
    boolean covers(Savepoint latest) {
        return connection.equals(latest.connection) && number <= latest.number;
    }
}
