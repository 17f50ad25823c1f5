package dev.onceguard.gateway;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.util.Assert;
import org.springframework.util.unit.DataSize;

/**
 * The properties that only the stand-alone gateway has.
 *
 * @param upstream The backend for whatever no rule sends elsewhere.
 * @param trustedProxies Addresses and ranges whose Forwarded and X-Forwarded headers are passed on.
 * @param urlSize The longest URL, with its method and version. The gateway's application.yml hands it to the server.
 * @param clientTimeout How long a silent client may hold a connection or a half-sent upload.
 */
@ConfigurationProperties("onceguard")
record ProxySettings(
        @DefaultValue("") String upstream,
        @DefaultValue List<String> trustedProxies,
        DataSize urlSize,

        @DefaultValue("75s") @DurationUnit(ChronoUnit.SECONDS)
        Duration clientTimeout) {
    ProxySettings {
        Assert.isTrue(
                urlSize.toKilobytes() >= 1 && urlSize.toMegabytes() <= 16,
                "onceguard.url-size must be from 1KB to 16MB");
        Assert.isTrue(clientTimeout.toMillis() > 0, "onceguard.client-timeout must be more than zero");
    }
}
