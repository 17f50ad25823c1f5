package dev.onceguard.testing;

/** Something that answers HTTP on loopback. */
public interface Server extends AutoCloseable {
    int port();

    default Call get(String path) {
        return Call.to(port(), "GET", path);
    }

    default Call post(String path) {
        return Call.to(port(), "POST", path);
    }

    @Override
    void close();
}
