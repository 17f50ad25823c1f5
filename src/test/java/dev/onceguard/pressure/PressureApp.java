package dev.onceguard.pressure;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.onceguard.Idempotent;
import dev.onceguard.budget.BufferBudget;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Phaser;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Handlers that stream, and so hold next to nothing themselves, however large their bodies and answers are. */
@EnableAutoConfiguration
@RestController
@RequiredArgsConstructor
class PressureApp {
    private static final Map<String, Phaser> CROWDS = new ConcurrentHashMap<>();

    private final BufferBudget budget;

    /** With a crowd, it waits until that many have written their answers, so that all are held at once. */
    @Idempotent("answer")
    @PostMapping("/answer")
    public void answer(
            @RequestParam int size, @RequestHeader(defaultValue = "") String crowd, HttpServletResponse response)
            throws IOException {
        stream(size, crowd, response);
    }

    private static void stream(int size, String crowd, HttpServletResponse response) throws IOException {
        byte[] piece = UUID.randomUUID().toString().repeat(200).getBytes(UTF_8);
        for (int left = size; left > 0; left -= piece.length) {
            response.getOutputStream().write(piece, 0, Math.min(left, piece.length));
        }
        if (!crowd.isEmpty()) {
            CROWDS.computeIfAbsent(crowd, name -> new Phaser(Integer.parseInt(name.substring(0, name.indexOf(' ')))))
                    .arriveAndAwaitAdvance();
        }
    }

    @Idempotent("upload")
    @PostMapping("/upload")
    public long upload(InputStream body) throws IOException {
        return body.transferTo(OutputStream.nullOutputStream());
    }

    @Idempotent("upload")
    @PostMapping("/upload-later")
    public Callable<Long> uploadLater(InputStream body) {
        return () -> upload(body);
    }

    @RestController
    @ConditionalOnProperty(name = "onceguard.store", havingValue = "jdbc")
    @RequiredArgsConstructor
    static class Transactionally {

        private final JdbcClient sql;

        @Idempotent(value = "row", transactional = true)
        @PostMapping("/row")
        public void row(@RequestHeader String job, @RequestHeader String crowd, HttpServletResponse response)
                throws IOException {
            sql.sql("INSERT INTO effects VALUES (?, 'row', 0)").param(job).update();
            stream(48 << 20, crowd, response);
        }
    }

    @GetMapping("/buffered")
    long buffered() {
        return budget.used();
    }
}
