package dev.onceguard.service;

import dev.onceguard.testing.Call;
import dev.onceguard.testing.Server;
import java.util.UUID;

/** The service's token routes, as a client calls them. */
public final class TokenService {
    private TokenService() {}

    public static String issue(Server service) {
        return service.get("/idempotent/generatorToken?businessType=create_order")
                .send()
                .json()
                .get("token")
                .asString();
    }

    public static Call spend(Server service, String token) {
        return service.get("/idempotent/testInterface?workMillis=0&token=" + token);
    }

    public static String unissued() {
        return "create_order:" + UUID.randomUUID().toString().replace("-", "");
    }
}
