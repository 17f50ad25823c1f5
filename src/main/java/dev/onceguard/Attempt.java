package dev.onceguard;

/**
 * What running work can know about itself.
 *
 * @param number 1, or more if it takes up what an earlier try has left
 * @param derivedKey 32 hexadecimal digits to pass to a downstream provider as its idempotency key. It is a digest of
 *     the type, caller, key and fingerprint, so every attempt at one submission has the same. A step's covers its name
 *     in place of the fingerprint.
 */
public record Attempt(int number, String derivedKey) {
    @Override
    public String toString() {
        return "Attempt[" + number + "]";
    }
}
