package dev.onceguard.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import lombok.SneakyThrows;
import lombok.extern.apachecommons.CommonsLog;
import org.jspecify.annotations.Nullable;

/** The keys of {@code onceguard.encryption.keys}, and AES-GCM with them. Sealed bytes are a nonce, the cipher text and its tag. */
@CommonsLog
public final class Keyring {
    /** In first place it turns sealing off, while the keys after it still open what they sealed. */
    private static final String NONE = "none";

    private static final int NONCE_BYTES = 12;
    private static final int TAG_BYTES = 16;
    private static final SecureRandom RANDOM = new SecureRandom();

    // Finding a cipher and expanding its key cost more than sealing a small answer does.
    private static final Queue<Cipher> IDLE = new ConcurrentLinkedQueue<>();

    private final List<SecretKey> keys = new ArrayList<>();
    private final AtomicBoolean warned = new AtomicBoolean();
    private final boolean seals;

    /** The error for a bad key gives only its place in the list. */
    public Keyring(List<String> base64Keys) {
        seals = !base64Keys.isEmpty() && !base64Keys.get(0).strip().equals(NONE);
        for (int i = seals ? 0 : 1; i < base64Keys.size(); i++) {
            String key = base64Keys.get(i).strip();
            if (!key.matches("[A-Za-z0-9+/]{43}=?")) {
                throw new IllegalArgumentException("onceguard.encryption.keys[" + i
                        + "] must be 256 bits in Base64. Make one with: openssl rand -base64 32");
            }
            keys.add(new SecretKeySpec(Base64.getDecoder().decode(key), "AES"));
        }
    }

    public boolean seals() {
        return seals;
    }

    /** Returns the head as it is, and then the parts, sealed as one. They open only with the same context. */
    @SneakyThrows(GeneralSecurityException.class)
    byte[] seal(byte[] head, String context, byte[]... parts) {
        byte[] nonce = new byte[NONCE_BYTES];
        RANDOM.nextBytes(nonce);
        int size = head.length
                + NONCE_BYTES
                + TAG_BYTES
                + Stream.of(parts).mapToInt(part -> part.length).sum();
        ByteBuffer sealed = ByteBuffer.allocate(size).put(head).put(nonce);
        Cipher cipher = cipher(Cipher.ENCRYPT_MODE, keys.get(0), new GCMParameterSpec(8 * TAG_BYTES, nonce), context);
        for (byte[] part : parts) {
            cipher.update(ByteBuffer.wrap(part), sealed);
        }
        cipher.doFinal(ByteBuffer.allocate(0), sealed);
        IDLE.add(cipher);
        return sealed.array();
    }

    /** Returns null unless one of the keys sealed these very bytes, from the offset on, in this context. */
    @SneakyThrows(GeneralSecurityException.class)
    public byte @Nullable [] open(byte[] sealed, int offset, String context) {
        int start = offset + NONCE_BYTES;
        for (SecretKey key : sealed.length < start + TAG_BYTES ? List.<SecretKey>of() : keys) {
            Cipher cipher = cipher(
                    Cipher.DECRYPT_MODE,
                    key,
                    new GCMParameterSpec(8 * TAG_BYTES, sealed, offset, NONCE_BYTES),
                    context);
            try {
                return cipher.doFinal(sealed, start, sealed.length - start);
            } catch (AEADBadTagException anotherKey) {
                // The next one may fit.
            } finally {
                IDLE.add(cipher);
            }
        }
        if (!warned.getAndSet(true)) {
            log.warn(
                    "A record is damaged, or sealed with a key that is not in onceguard.encryption.keys. Its repeats are refused.");
        }
        return null;
    }

    private static Cipher cipher(int mode, SecretKey key, GCMParameterSpec nonce, String context)
            throws GeneralSecurityException {
        Cipher idle = IDLE.poll();
        Cipher cipher = idle != null ? idle : Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(mode, key, nonce);
        cipher.updateAAD(context.getBytes(UTF_8));
        return cipher;
    }
}
