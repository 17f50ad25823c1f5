package dev.onceguard.test;

/**
 * Where a try can crash.
 *
 * @param step counted from 0 in the order that a try reaches them, since a name may wrongly differ between tries
 */
record Point(Moment moment, int step) {
    enum Moment {
        START("before its first step"),
        BEFORE_EFFECT("before %s took effect"),
        AFTER_EFFECT("after %s took effect, before it was recorded"),
        RECORDED("after %s was recorded"),
        END("after the code that follows %s, before the work was recorded as done"),
        BEFORE_UNDO("before the undo of %s took effect"),
        AFTER_UNDO("after the undo of %s took effect, before it was recorded");

        private final String words;

        Moment(String words) {
            this.words = words;
        }

        String of(String step) {
            return words.replace("%s", step);
        }

        boolean isInUndo() {
            return this == BEFORE_UNDO || this == AFTER_UNDO;
        }
    }
}
