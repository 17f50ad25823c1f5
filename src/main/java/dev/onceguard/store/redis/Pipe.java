package dev.onceguard.store.redis;

import java.util.List;

/** One socket to the primary, outside the application's pool. It never reconnects, so a WAIT covers all it has sent. */
interface Pipe extends AutoCloseable {
    /**
     * Sends the calls in one write, and returns for each its reply or Redis's error. It throws if the socket fails.
     *
     * @param cached whether to send the scripts' hashes, or else their text
     */
    List<Object> send(List<ScriptCall> calls, boolean cached) throws Exception;

    /** Returns how many replicas hold everything sent so far, once enough do or the time is up. */
    long awaitReplicas(int replicas, long millis) throws Exception;

    /** False once the socket is closed or its server is no longer the primary. */
    boolean isUsable();

    /** May be called from any thread. */
    @Override
    void close();
}
