package dev.onceguard.mongodb;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import com.mongodb.MongoSocketException;

/** Says what went wrong without the driver's message, in which a server may quote a document. */
final class Failures {
    private Failures() {}

    static String describe(RuntimeException failure) {
        StringBuilder text = new StringBuilder("MongoDB failed");
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            text.append(": ").append(cause.getClass().getSimpleName());
            if (cause instanceof MongoSocketException socket) {
                text.append(" at ").append(socket.getServerAddress());
            } else if (cause instanceof MongoException server && server.getCode() > 0) {
                text.append(" with code ").append(server.getCode());
            }
            if (cause instanceof MongoCommandException command) {
                text.append(' ').append(command.getErrorCodeName());
            }
        }
        return text.toString();
    }
}
