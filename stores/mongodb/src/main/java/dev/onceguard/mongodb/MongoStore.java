package dev.onceguard.mongodb;

import static com.mongodb.client.model.Filters.and;
import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Filters.gt;
import static com.mongodb.client.model.Filters.lte;
import static com.mongodb.client.model.Projections.include;
import static com.mongodb.client.model.Sorts.ascending;
import static com.mongodb.client.model.Updates.combine;
import static com.mongodb.client.model.Updates.currentDate;
import static com.mongodb.client.model.Updates.inc;
import static com.mongodb.client.model.Updates.setOnInsert;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.mongodb.ErrorCategory;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoWriteException;
import com.mongodb.ReadConcern;
import com.mongodb.ReadPreference;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.FindOneAndUpdateOptions;
import com.mongodb.client.model.ReplaceOptions;
import com.mongodb.client.model.ReturnDocument;
import dev.onceguard.spi.Page;
import dev.onceguard.spi.Reading;
import dev.onceguard.spi.RecordStore;
import dev.onceguard.spi.Row;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/** Keeps each row as a document of the collection {@code onceguard_record}. */
public final class MongoStore implements RecordStore, AutoCloseable {
    /** It has long expired, so the server removes it. */
    private static final Row VACANT = new Row("vacant", new byte[0], Instant.EPOCH, false, null);

    /** The count makes it a change even within one millisecond. */
    private static final Bson STAMP = combine(currentDate("readAt"), inc("reads", 1L), setOnInsert(fields(VACANT)));

    private static final FindOneAndUpdateOptions STAMPED =
            new FindOneAndUpdateOptions().upsert(true).returnDocument(ReturnDocument.AFTER);

    private final MongoDatabase database;
    private final MongoCollection<BsonDocument> rows;
    private final IndexMaker indexMaker;

    /**
     * Starts to make the indexes, and does not wait for the server. The database's read preference and concerns are not used.
     *
     * @param timeout the longest that one command may take, since an interrupt does not end the driver's wait for a reply
     */
    public MongoStore(MongoDatabase database, Duration timeout) {
        this.database = database.withCodecRegistry(MongoClientSettings.getDefaultCodecRegistry())
                .withReadPreference(ReadPreference.primary())
                .withReadConcern(ReadConcern.LOCAL)
                .withWriteConcern(WriteConcern.MAJORITY.withJournal(true))
                .withTimeout(timeout.toMillis(), MILLISECONDS);
        rows = this.database.getCollection("onceguard_record", BsonDocument.class);
        indexMaker = new IndexMaker(rows);
    }

    /**
     * A local read may show a write that a failover will undo, and a majority read from a deposed primary may miss one that its
     * successor has confirmed. So a read is a write that a majority confirms: it stamps the document with the server's time, and makes
     * a vacant one if there is none. A linearizable read is as safe, but it waits for the journal's next flush unless two secondaries answer.
     */
    @Override
    public Reading read(String id) {
        return call(() -> {
            BsonDocument found = requireNonNull(rows.findOneAndUpdate(eq("_id", id), STAMP, STAMPED));
            Row row = row(found);
            return new Reading(row.version().equals(VACANT.version()) ? null : row, time(found, "readAt"));
        });
    }

    @Override
    public boolean swap(String id, @Nullable Row seen, @Nullable Row next) {
        return call(() -> {
            if (seen == null) {
                return insert(id, requireNonNull(next));
            }
            Bson unchanged = and(eq("_id", id), eq("version", seen.version()));
            return next == null
                    ? rows.deleteOne(unchanged).getDeletedCount() == 1
                    : rows.replaceOne(unchanged, fields(next)).getMatchedCount() == 1;
        });
    }

    private boolean insert(String id, Row row) {
        try {
            rows.replaceOne(
                    and(eq("_id", id), eq("version", VACANT.version())),
                    fields(row),
                    new ReplaceOptions().upsert(true));
            return true;
        } catch (MongoWriteException e) {
            if (e.getError().getCategory() != ErrorCategory.DUPLICATE_KEY) {
                throw e;
            }
            return false;
        }
    }

    @Override
    public Page scanOpen(String cursor, int count) {
        List<String> ids = ids(and(eq("open", true), gt("_id", cursor)), "_id", count);
        return new Page(ids, ids.size() < count ? null : ids.get(count - 1));
    }

    @Override
    public List<String> due(int count) {
        // The time is asked for first, because a partial index cannot serve a comparison with $$NOW.
        BsonDocument hello = new BsonDocument("hello", new BsonInt32(1));
        Instant now = call(() -> time(database.runCommand(hello, BsonDocument.class), "localTime"));
        return ids(lte("dueAt", date(now)), "dueAt", count);
    }

    private List<String> ids(Bson filter, String order, int count) {
        return call(() -> rows.find(filter)
                .projection(include("_id"))
                .sort(ascending(order))
                .limit(count)
                .map(found -> found.getString("_id").getValue())
                .into(new ArrayList<>()));
    }

    @Override
    public String name() {
        return "mongodb";
    }

    private static BsonDocument fields(Row row) {
        BsonDocument document = new BsonDocument("version", new BsonString(row.version()))
                .append("data", new BsonBinary(row.data()))
                .append("expiresAt", date(row.expiresAt()))
                .append("open", BsonBoolean.valueOf(row.open()));
        Instant dueAt = row.dueAt();
        return dueAt == null ? document : document.append("dueAt", date(dueAt));
    }

    private static Row row(BsonDocument document) {
        return new Row(
                document.getString("version").getValue(),
                document.getBinary("data").getData(),
                time(document, "expiresAt"),
                document.getBoolean("open").getValue(),
                document.containsKey("dueAt") ? time(document, "dueAt") : null);
    }

    private static BsonDateTime date(Instant time) {
        return new BsonDateTime(time.toEpochMilli());
    }

    private static Instant time(BsonDocument document, String field) {
        return Instant.ofEpochMilli(document.getDateTime(field).getValue());
    }

    @SuppressWarnings("UnusedException") // The cause would carry its message into the log.
    private static <T> T call(Supplier<T> command) {
        try {
            return command.get();
        } catch (RuntimeException e) {
            throw new IllegalStateException(Failures.describe(e));
        }
    }

    /** Stops making the indexes. The client stays open, since it is the application's. */
    @Override
    public void close() {
        indexMaker.close();
    }
}
