package dev.onceguard.store.redis;

/** A script with its keys and arguments. */
@SuppressWarnings("ArrayRecordComponent") // Never compared; the drivers take it as it is.
record ScriptCall(Script script, int keyCount, byte[][] keysAndArguments) {}
