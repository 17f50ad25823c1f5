package dev.onceguard.store;

import dev.onceguard.RefusalCode;
import dev.onceguard.record.Claim;
import dev.onceguard.record.RecordState;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;

/** The rules for one key or token, in minutes, written apart from the stores' shared code. */
final class StoreModel {
    private final boolean isToken;
    private final Map<UUID, Integer> barredUntil = new HashMap<>();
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

    StoreModel(boolean isToken) {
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

    ClaimResult claim(Claim claim) {
        String caller = claim.submission().caller();
        if (owner == null) {
            if (isToken && (now > tokenUntil || (tokenHolder != null && !tokenHolder.equals(caller)))) {
                return refused(RefusalCode.TOKEN_INVALID);
            }
            refundHolder = tokenHolder;
            return grant(claim, 1);
        }
        if (!owner.submission().caller().equals(caller)) {
            return refused(RefusalCode.TOKEN_INVALID);
        }
        if (!owner.submission().request().equals(claim.submission().request())) {
            return refused(RefusalCode.KEY_REUSED);
        }
        if (owner.equals(claim) && (state == RecordState.RUNNING || state == RecordState.SPENT)) {
            return new ClaimResult.Granted(number);
        }
        if (state == RecordState.RUNNING && now < leaseUntil) {
            return refused(RefusalCode.IN_PROGRESS);
        }
        if (state == RecordState.RUNNING && claim.mode() == Claim.Mode.RERUN) {
            return grant(claim, number + 1);
        }
        if (state == RecordState.DONE) {
            return new ClaimResult.Done(answer);
        }
        return refused(state == RecordState.SPENT ? RefusalCode.DUPLICATE : RefusalCode.OUTCOME_UNKNOWN);
    }

    private ClaimResult grant(Claim claim, int granted) {
        if (barred(claim)) {
            return ClaimResult.TOO_LATE;
        }
        owner = claim;
        number = granted;
        state = claim.mode() == Claim.Mode.SPEND ? RecordState.SPENT : RecordState.RUNNING;
        tokenUntil = -1;
        recordUntil = now + 60;
        renew(claim);
        return new ClaimResult.Granted(granted);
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
        RecordState ended = sent == null ? RecordState.IN_DOUBT : RecordState.DONE;
        if (owner == null ? barred(claim) : !claim.equals(owner) || state != RecordState.RUNNING) {
            return claim.equals(owner) && state == ended && Objects.equals(answer, sent);
        }
        if (owner == null) {
            number = 1;
            refundHolder = claim.submission().caller();
        }
        owner = claim;
        state = ended;
        answer = sent;
        tokenUntil = -1;
        recordUntil = now + 60;
        return true;
    }

    void release(Claim claim) {
        barredUntil.put(claim.owner(), now + 10);
        if (claim.equals(owner) && (state == RecordState.RUNNING || state == RecordState.SPENT)) {
            free();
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

    private boolean barred(Claim claim) {
        return now < barredUntil.getOrDefault(claim.owner(), -1);
    }

    private static ClaimResult refused(RefusalCode code) {
        return new ClaimResult.Refused(code);
    }
}
