package dev.onceguard.transaction;

import dev.onceguard.record.OperationRecord;
import dev.onceguard.run.Run;
import dev.onceguard.run.TransactionEnd;
import dev.onceguard.store.RecordId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.CollectionUtils;

/** The runs inside one open transaction. It tells them when that is about to commit, and how it ended. */
final class RunsInTransaction implements TransactionSynchronization {
    interface Member {
        Run run();

        /** May be called twice. */
        default void beforeCommit() {}

        /** May be called again after a rollback to a savepoint. The first call counts. */
        void ended(TransactionEnd how);

        /** Once its transaction has ended, the caller of a run has no later chance to wait for the record. */
        default void awaitRecord() {
            run().whenStored().join();
        }
    }

    private final List<Member> members = new ArrayList<>();
    private final Map<RecordId, Run> latest = new HashMap<>();
    /** How many members there were when each savepoint was set. One that is older than this object had none. */
    private final IdentityHashMap<Object, Integer> savepoints = new IdentityHashMap<>();

    static boolean isTransactionOpen() {
        return TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.isActualTransactionActive();
    }

    static @Nullable RunsInTransaction current() {
        return isTransactionOpen()
                ? CollectionUtils.findValueOfType(
                        TransactionSynchronizationManager.getSynchronizations(), RunsInTransaction.class)
                : null;
    }

    /** This thread must have an open transaction. */
    static void join(Member member) {
        RunsInTransaction runs = current();
        if (runs == null) {
            runs = new RunsInTransaction();
            TransactionSynchronizationManager.registerSynchronization(runs);
        }
        runs.members.add(member);
        runs.latest.put(member.run().claim().id(), member.run());
    }

    @Nullable
    OperationRecord uncommitted(RecordId id) {
        Run run = latest.get(id);
        return run == null ? null : run.uncommitted();
    }

    @Override
    public void savepoint(Object savepoint) {
        savepoints.put(savepoint, members.size());
    }

    @Override
    public void savepointRollback(Object savepoint) {
        end(members.subList(savepoints.getOrDefault(savepoint, 0), members.size()), TransactionEnd.ROLLED_BACK);
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        members.forEach(Member::beforeCommit);
    }

    @Override
    public void afterCompletion(int status) {
        end(members, endOf(status));
    }

    /** Blocking and reactive transactions use the same numbers. */
    static TransactionEnd endOf(int status) {
        return switch (status) {
            case STATUS_COMMITTED -> TransactionEnd.COMMITTED;
            case STATUS_ROLLED_BACK -> TransactionEnd.ROLLED_BACK;
            default -> TransactionEnd.UNKNOWN;
        };
    }

    private static void end(List<Member> members, TransactionEnd how) {
        for (Member member : members) {
            member.ended(how);
            member.awaitRecord();
        }
    }
}
