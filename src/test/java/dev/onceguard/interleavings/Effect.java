package dev.onceguard.interleavings;

/** What a call does at the stock, the provider or the database, once it lands. */
record Effect(String step, String key, int caller) {
    /** A call that is on its way, and lands before this time or never. */
    record Flying(Effect effect, long limit) {}
}
