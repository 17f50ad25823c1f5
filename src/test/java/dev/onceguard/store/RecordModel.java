package dev.onceguard.store;

import dev.onceguard.record.Bid;
import dev.onceguard.record.Claim;
import dev.onceguard.record.RecordState;
import dev.onceguard.store.Attempts.Met;

/** The rules for one key or token, in minutes, written apart from the real ones. */
final class RecordModel {
    private final boolean isToken;
    private int now;
    private int tokenUntil = 20;
    private String tokenHolder;
    private String refundHolder;
    private Claim owner;
    private RecordState state;
    private Answer answer;
    private int number;
    private int leaseUntil;
    private int recordUntil;

    RecordModel(boolean isToken) {
        this.isToken = isToken;
    }

    Claim owner() {
        return owner;
    }

    boolean isEnded() {
        return owner != null && state != RecordState.RUNNING;
    }

    /** Returns true if nothing is left of a token, which is then issued again. */
    boolean advance(int minutes) {
        now += minutes;
        if (now > recordUntil) {
            owner = null;
        }
        if (isToken && owner == null && now > tokenUntil) {
            tokenUntil = now + 20;
            tokenHolder = null;
            return true;
        }
        return false;
    }

    Met claim(Claim claim) {
        String caller = claim.submission().caller();
        if (owner == null) {
            if (isToken && (now > tokenUntil || (tokenHolder != null && !tokenHolder.equals(caller)))) {
                return Met.refused(Bid.NO_SUCH_TOKEN);
            }
            refundHolder = tokenHolder;
            return grant(claim, claim.mode() == Claim.Mode.SPEND ? 0 : 1);
        }
        if (!owner.submission().caller().equals(caller)) {
            return Met.refused(Bid.NO_SUCH_TOKEN);
        }
        if (!owner.submission().request().equals(claim.submission().request())) {
            return Met.refused(Bid.OTHER_REQUEST);
        }
        if (owner.equals(claim) && (state == RecordState.RUNNING || state == RecordState.SPENT)) {
            renew(claim);
            return Met.granted(number);
        }
        if (state == RecordState.RUNNING && now < leaseUntil) {
            return Met.refused(Bid.IN_PROGRESS);
        }
        if (state == RecordState.RUNNING && claim.mode() == Claim.Mode.RERUN) {
            return grant(claim, number + 1);
        }
        if (state == RecordState.DONE) {
            return Met.ended(answer);
        }
        return Met.refused(state == RecordState.SPENT ? Bid.SPENT : Bid.IN_DOUBT);
    }

    private Met grant(Claim claim, int granted) {
        owner = claim;
        number = granted;
        state = claim.mode() == Claim.Mode.SPEND ? RecordState.SPENT : RecordState.RUNNING;
        tokenUntil = -1;
        recordUntil = now + 60;
        renew(claim);
        return Met.granted(granted);
    }

    boolean renew(Claim claim) {
        if (!claim.equals(owner) || state != RecordState.RUNNING) {
            return false;
        }
        leaseUntil = now + 5;
        recordUntil = leaseUntil + 60;
        return true;
    }

    /** A null answer ends the run in doubt. */
    boolean end(Claim claim, Answer sent) {
        if (!renew(claim)) {
            return false;
        }
        state = sent == null ? RecordState.IN_DOUBT : RecordState.DONE;
        answer = sent;
        recordUntil = now + 60;
        return true;
    }

    boolean release(Claim claim) {
        boolean held = renew(claim);
        if (held) {
            free();
        }
        return held;
    }

    /** Another's running record is kept for as long as the claim could land. */
    void giveUp(Claim claim) {
        if (claim.equals(owner) && (state == RecordState.RUNNING || state == RecordState.SPENT)) {
            free();
        } else if (state == RecordState.RUNNING) {
            recordUntil = Math.max(recordUntil, now + 10);
        }
    }

    /** A null answer frees the record. */
    boolean resolve(Claim claim, Answer given) {
        if (!claim.equals(owner) || !isUnsettled()) {
            return false;
        }
        if (given == null) {
            free();
        } else {
            state = RecordState.DONE;
            answer = given;
            recordUntil = now + 60;
        }
        return true;
    }

    /** The attempt's number if the record is on the operator's list, and otherwise 0. */
    int listed() {
        return isUnsettled() ? number : 0;
    }

    private boolean isUnsettled() {
        return owner != null && (state == RecordState.IN_DOUBT || (state == RecordState.RUNNING && now >= leaseUntil));
    }

    private void free() {
        owner = null;
        tokenUntil = now + 20;
        tokenHolder = refundHolder;
    }
}
