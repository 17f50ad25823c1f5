package dev.onceguard.method.json;

import dev.onceguard.IdempotencyException;
import dev.onceguard.RefusalCode;
import dev.onceguard.store.Digest;
import dev.onceguard.store.Digester;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;

/**
 * Digests JSON so that the order of members, white space and escapes do not count. Numbers count as they are written:
 * RFC 8785 would pass them through a double, and merge distinct 64-bit ids. Each value is hashed once, however deep.
 */
public final class JsonDigest {
    // Deeper than any real document, and shallow enough for this recursion and the application's.
    private static final int DEEPEST = 200;

    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(
                    StreamReadConstraints.builder().maxNestingDepth(DEEPEST).build())
            .build();

    /** One for each depth. */
    private final List<Level> levels = new ArrayList<>();

    private final JsonParser parser;

    private JsonDigest(JsonParser parser) {
        this.parser = parser;
    }

    /** Returns null unless the bytes are exactly one JSON value. */
    public static @Nullable Digest of(byte[] json) {
        return of(new ByteArrayInputStream(json));
    }

    public static @Nullable Digest of(InputStream json) {
        try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), json)) {
            if (parser.nextToken() == null) {
                return null;
            }
            JsonDigest document = new JsonDigest(parser);
            document.add(0);
            return parser.nextToken() == null ? document.level(0).digester.finish() : null;
        } catch (StreamConstraintsException e) {
            throw new IdempotencyException(RefusalCode.REQUEST_TOO_LARGE);
        } catch (JacksonException e) {
            return null;
        }
    }

    private Level level(int depth) {
        if (depth == levels.size()) {
            levels.add(new Level());
        }
        return levels.get(depth);
    }

    /** Adds the current value to the digester of its depth, which is the number of objects around it. */
    private void add(int depth) {
        Level level = level(depth);
        switch (parser.currentToken()) {
            case START_OBJECT -> {
                for (String name; (name = parser.nextName()) != null; ) {
                    parser.nextToken();
                    add(depth + 1);
                    level.member(name, level(depth + 1).digester);
                }
                level.endObject();
            }
            case START_ARRAY -> {
                level.digester.tag('[');
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    add(depth);
                }
                level.digester.tag(']');
            }
            default ->
                level.digester
                        .tag(parser.currentToken() == JsonToken.VALUE_STRING ? '"' : '=')
                        .length(parser.getStringLength())
                        .chars(parser.getStringCharacters(), parser.getStringOffset(), parser.getStringLength());
        }
    }

    /** Serves each value of one depth in turn. Most large documents are many objects of one shape, which then allocate nothing. */
    private static final class Level {
        /** A member is its name and then its value's digest, in one array: a large object has a million of them. */
        private static final int DIGEST_CHARS = 8;

        private static final Comparator<char[]> BY_NAME = (one, other) ->
                Arrays.compare(one, 0, one.length - DIGEST_CHARS, other, 0, other.length - DIGEST_CHARS);

        final Digester digester = new Digester();
        private final List<char[]> members = new ArrayList<>();
        /** The arrays of earlier objects, in the order of their members. */
        private final List<char[]> arrays = new ArrayList<>();

        void member(String name, Digester value) {
            char[] member = nextArray(name.length() + DIGEST_CHARS);
            name.getChars(0, name.length(), member, 0);
            Digest digest = value.finish();
            for (int i = 0; i < DIGEST_CHARS; i++) {
                member[name.length() + i] = (char) ((i < 4 ? digest.high() : digest.low()) >>> (48 - i % 4 * 16));
            }
            members.add(member);
        }

        private char[] nextArray(int length) {
            int index = members.size();
            if (index == arrays.size()) {
                arrays.add(new char[length]);
            } else if (arrays.get(index).length != length) {
                arrays.set(index, new char[length]);
            }
            return arrays.get(index);
        }

        void endObject() {
            // The sort is stable, so members that share a name keep their order, which decides the one that wins.
            members.sort(BY_NAME);
            digester.tag('{');
            for (char[] member : members) {
                digester.tag(':').length(member.length - DIGEST_CHARS).chars(member, 0, member.length);
            }
            digester.tag('}');
            members.clear();
        }
    }
}
