package dev.onceguard.store.redis;

/** Carries a script to Redis and its reply back, within the store timeout. */
interface ScriptRunner extends AutoCloseable {
    byte[] run(Script script, int keyCount, byte[][] keysAndArguments);

    @Override
    void close();
}
