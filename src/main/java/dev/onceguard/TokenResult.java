package dev.onceguard;

/**
 * A newly issued token.
 *
 * @param token the business type, a colon and 32 hexadecimal digits
 */
public record TokenResult(String token) {
    @Override
    public String toString() {
        return "TokenResult[hidden]";
    }
}
