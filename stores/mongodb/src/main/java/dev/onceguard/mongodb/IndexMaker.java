package dev.onceguard.mongodb;

import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Filters.exists;
import static com.mongodb.client.model.Indexes.ascending;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexModel;
import com.mongodb.client.model.IndexOptions;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Makes the indexes in the background, and tries until it has. Only speed and clean-up depend on them, so nothing waits. */
final class IndexMaker {
    private static final Log log = LogFactory.getLog(IndexMaker.class);
    private static final int LONGEST_PAUSE_SECONDS = 60;
    private static final List<IndexModel> INDEXES = List.of(
            new IndexModel(ascending("expiresAt"), new IndexOptions().expireAfter(0L, SECONDS)),
            new IndexModel(ascending("open", "_id"), new IndexOptions().partialFilterExpression(eq("open", true))),
            new IndexModel(ascending("dueAt"), new IndexOptions().partialFilterExpression(exists("dueAt"))));

    private final Thread thread;

    IndexMaker(MongoCollection<?> rows) {
        // A collection that has lost its indexes may be large.
        thread = new Thread(() -> insist(rows.withTimeout(30, MINUTES)), "onceguard-mongodb-indexes");
        thread.setDaemon(true);
        thread.start();
    }

    private static void insist(MongoCollection<?> rows) {
        try {
            for (int pause = 1; !make(rows); pause = Math.min(2 * pause, LONGEST_PAUSE_SECONDS)) {
                SECONDS.sleep(pause);
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private static boolean make(MongoCollection<?> rows) {
        try {
            rows.createIndexes(INDEXES);
            return true;
        } catch (RuntimeException e) {
            if (!Thread.currentThread().isInterrupted()) {
                log.warn("The indexes of " + rows.getNamespace() + " could not be made, so expired documents may stay."
                        + " It will be tried again. " + Failures.describe(e));
            }
            return false;
        }
    }

    void close() {
        thread.interrupt();
    }
}
