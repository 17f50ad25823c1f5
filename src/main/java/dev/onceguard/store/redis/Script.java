package dev.onceguard.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.Pattern;
import lombok.SneakyThrows;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.io.ClassPathResource;

/** The Lua scripts. Each replies with one string, which every driver passes through alike. */
@SuppressWarnings("ImmutableEnumChecker") // The arrays are only ever read.
enum Script {
    SWAP("idempotent"),
    FIND("find"),
    SCAN("scan"),
    OPEN("open"),
    IDENTIFY("identify"),
    CHECK("check"),
    DURABILITY("durability"),
    MARK("mark"),
    HINT("hint"),
    DUE("due");

    /** How Redis says that its ACL forbids a command. */
    static final Pattern FORBIDDEN = Pattern.compile("NOPERM|ACL failure|user executing the script");

    final byte[] source;
    final String sha;

    @SneakyThrows({IOException.class, NoSuchAlgorithmException.class})
    Script(String file) {
        source = (read("common") + read(file)).getBytes(UTF_8);
        sha = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-1").digest(source));
    }

    private static String read(String file) throws IOException {
        return new ClassPathResource(file + ".lua", Script.class).getContentAsString(UTF_8);
    }

    /** Whether Redis gave this error, such as NOSCRIPT after a restart, a failover or a flush has emptied its cache. */
    static boolean failedWith(String error, Throwable failure) {
        return String.valueOf(NestedExceptionUtils.getMostSpecificCause(failure).getMessage())
                .contains(error);
    }
}
