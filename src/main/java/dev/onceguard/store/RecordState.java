package dev.onceguard.store;

import lombok.RequiredArgsConstructor;

/** What became of a key or token. The letters are stored. */
@RequiredArgsConstructor
public enum RecordState {
    RUNNING('R'),
    IN_DOUBT('U'),
    DONE('D'),
    SPENT('S');

    private final char letter;

    public char letter() {
        return letter;
    }

    public static RecordState of(char letter) {
        for (RecordState state : values()) {
            if (state.letter == letter) {
                return state;
            }
        }
        throw new IllegalArgumentException("No such state");
    }
}
