package dev.onceguard.run;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.onceguard.record.OperationRecord;
import dev.onceguard.store.RecordId;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** The core's way to Spring's transactions. The defaults are for an application that has none. */
public interface Transactions {
    String NEEDS_JDBC = "transactional needs the JDBC store. Set onceguard.store=jdbc, or memory in a test";

    /** Throws an IllegalArgumentException if the policy cannot be carried out. */
    default void check(Policy policy, @Nullable WorkMethod method) {
        Assert.isTrue(!policy.transactional(), NEEDS_JDBC);
    }

    /** The transactions of reactive code, which are in its context and not on its thread. The function reads that context. */
    default Transactions in(Function<Object, @Nullable Object> context) {
        return this;
    }

    /** What gives a transactional step its transaction, or null if the application has none to give. */
    default @Nullable Transactions ofSteps() {
        return null;
    }

    /** Whether a transactional run's record commits with its work. */
    default boolean commitsRecords() {
        return true;
    }

    /** Whether this thread is inside a transaction. */
    default boolean isOpen() {
        return false;
    }

    /** The record of work that is done within this thread's open transaction, which the store does not know yet. */
    default @Nullable OperationRecord uncommitted(RecordId id) {
        return null;
    }

    /** Ends a run of this record that has failed within the open transaction, so that a retry in there can run. */
    default CompletableFuture<?> makeWayFor(RecordId id) {
        return completedFuture(true);
    }

    /** The keys of a reactive context under which Spring shares what is no transaction, but ends with the caller. */
    default Set<Object> callersOwnKeys() {
        return Set.of();
    }

    default RunTransaction of(Run run, @Nullable WorkMethod method) {
        return (end, thrown) -> run.transactionEnded(TransactionEnd.NONE);
    }
}
