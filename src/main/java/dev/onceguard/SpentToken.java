package dev.onceguard;

import java.util.UUID;

/**
 * The receipt for a token spent by hand. Only the receipt of the spend that stands can put the token back.
 *
 * @param token the token that was spent
 * @param spendId identifies this spend among all spends of the token
 */
public record SpentToken(String token, UUID spendId) {
    @Override
    public String toString() {
        return "SpentToken[hidden]";
    }
}
