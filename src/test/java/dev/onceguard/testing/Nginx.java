package dev.onceguard.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import lombok.SneakyThrows;
import org.springframework.util.FileSystemUtils;

/** A real nginx before one backend, set up as its manual advises for WebSockets and streams. */
public final class Nginx implements Server {
    private final int port = Ports.free();
    private final Path folder;
    private final Process process;

    @SneakyThrows(IOException.class)
    public Nginx(Server backend) {
        folder = Files.createTempDirectory("nginx");
        Files.writeString(folder.resolve("nginx.conf"), """
                daemon off; master_process off; pid pid; error_log stderr; events {}
                http {
                  access_log off; server_tokens off; client_max_body_size 0; large_client_header_buffers 4 16k;
                  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
                  map $http_upgrade $upgrade { default Upgrade; '' ''; }
                  upstream backend { server 127.0.0.1:%d; keepalive 64; }
                  server {
                    listen 127.0.0.1:%d;
                    location / {
                      proxy_pass http://backend; proxy_http_version 1.1; proxy_buffering off; proxy_request_buffering off;
                      proxy_set_header Host $http_host; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $upgrade;
                      proxy_pass_header Server; proxy_pass_header Date;
                    }
                  }
                }
                """.formatted(backend.port(), port));
        process = new ProcessBuilder("/usr/sbin/nginx", "-e", "stderr", "-p", folder.toString(), "-c", "nginx.conf")
                .redirectError(folder.resolve("log").toFile())
                .start();
        await().atMost(Patience.START).ignoreException(ConnectException.class).until(() -> {
            assertThat(process.isAlive())
                    .as(Files.readString(folder.resolve("log")))
                    .isTrue();
            new Socket(InetAddress.getLoopbackAddress(), port).close();
            return true;
        });
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
        FileSystemUtils.deleteRecursively(folder.toFile());
    }
}
