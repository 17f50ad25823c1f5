package dev.onceguard.run;

import java.util.concurrent.atomic.AtomicInteger;

/** What became of the transactions that one run's work began. */
public final class Commits {
    private final AtomicInteger unknown = new AtomicInteger();
    private volatile boolean wentThrough;
    private volatile boolean failed;
    private volatile boolean shelters;
    private volatile boolean forbidden;

    Commits() {}

    /** A read-write transaction has committed. */
    public void committed() {
        wentThrough = true;
    }

    /** A commit threw, and Spring rolled back. That proves nothing if the commit's reply was lost. */
    public void failed() {
        failed = true;
    }

    /** A commit threw, and Spring does not know its result, or a callback threw after it had gone through. */
    public void unknown() {
        unknown.incrementAndGet();
    }

    /** The result of a commit that was reported as unknown has come. */
    public void known() {
        unknown.decrementAndGet();
    }

    /** The work's transaction rolls back, or the work is inside its caller's. A statement that is cut off there never commits. */
    public void shelterStatements() {
        shelters = true;
    }

    /** The work runs only to make an answer, and any commit from here on would be its second. */
    public void forbid() {
        forbidden = true;
    }

    public boolean areForbidden() {
        return forbidden;
    }

    public boolean wentThrough() {
        return wentThrough;
    }

    boolean sheltersStatements() {
        return shelters;
    }

    public boolean anyFailed() {
        return failed;
    }

    public boolean anyUnknown() {
        return unknown.get() > 0;
    }
}
