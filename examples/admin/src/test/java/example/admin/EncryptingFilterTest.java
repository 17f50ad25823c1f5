package example.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;
import dev.onceguard.testing.Call;
import dev.onceguard.testing.Reply;
import jakarta.servlet.Filter;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayInputStream;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.mock.web.DelegatingServletInputStream;
import org.springframework.web.util.ContentCachingResponseWrapper;

class EncryptingFilterTest {
    private static final SecureRandom RANDOM = new SecureRandom();

    private static byte[] crypt(int mode, byte[] nonce, byte[] bytes) {
        try {
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            cipher.init(mode, new SecretKeySpec(new byte[16], "AES"), new GCMParameterSpec(128, nonce));
            return cipher.doFinal(bytes);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String seal(byte[] plain) {
        byte[] nonce = new byte[12];
        RANDOM.nextBytes(nonce);
        return HexFormat.of().formatHex(nonce) + HexFormat.of().formatHex(crypt(Cipher.ENCRYPT_MODE, nonce, plain));
    }

    private static byte[] unseal(String sealed) {
        return crypt(
                Cipher.DECRYPT_MODE,
                HexFormat.of().parseHex(sealed, 0, 24),
                HexFormat.of().parseHex(sealed.substring(24)));
    }

    @Import(AdminApplication.class)
    static class Encrypted {
        @Bean
        Filter unordered() {
            return (request, response, chain) -> {
                byte[] plain = unseal(new String(request.getInputStream().readAllBytes(), UTF_8));
                var held = new ContentCachingResponseWrapper((HttpServletResponse) response);
                chain.doFilter(
                        new HttpServletRequestWrapper((HttpServletRequest) request) {
                            @Override
                            public ServletInputStream getInputStream() {
                                return new DelegatingServletInputStream(new ByteArrayInputStream(plain));
                            }
                        },
                        held);
                response.getOutputStream().print(seal(held.getContentAsByteArray()));
            };
        }
    }

    @Test
    void aRequestWithAFreshNonceReplaysAndTheReplayIsEncryptedAnew() {
        try (App app = App.start(Encrypted.class, "onceguard.store=memory", InMemoryTest.NO_REDISSON)) {
            Call call = app.post("/stock/add").newKey();
            Reply first = call.json(seal("7".getBytes(UTF_8))).send();
            Reply second = call.json(seal("7".getBytes(UTF_8))).send();

            assertThat(List.of(first.outcome(), second.outcome())).containsExactly("200", "200 replay");
            assertThat(second.text()).isNotEqualTo(first.text());
            assertThat(unseal(second.text()))
                    .isEqualTo(unseal(first.text()))
                    .asString()
                    .contains("left 7");
        }
    }
}
