package tailseal;

/**
 * Looks for both traces at once by Shift-And, which is linear on any input and needs no look-back
 * across reads. Each byte of a trace has one bit, set while the input ends with the trace up to it.
 */
final class TraceSearch {
    private static final String WIDE_MAGIC = "T\0A\0I\0L\0S\0E\0A\0L\0/";
    private static final String TRACES = Syntax.MAGIC + WIDE_MAGIC;
    private static final int FIRST_BITS = 1 | 1 << Syntax.MAGIC.length();
    private static final int LAST_BITS = 1 << Syntax.MAGIC.length() - 1 | 1 << TRACES.length() - 1;
    private static final int[] BITS_OF_BYTE = new int[256];

    static {
        for (int i = 0; i < TRACES.length(); i++) {
            BITS_OF_BYTE[TRACES.charAt(i)] |= 1 << i;
        }
    }

    private int partialMatches;

    /** Takes the next piece of the input, and says whether a trace ends in it. */
    boolean findsIn(byte[] bytes, int from, int to) {
        int matches = partialMatches;
        int everMatched = 0;
        for (int i = from; i < to; i++) {
            matches = (matches << 1 | FIRST_BITS) & BITS_OF_BYTE[bytes[i] & 0xff];
            everMatched |= matches;
        }
        partialMatches = matches;
        return (everMatched & LAST_BITS) != 0;
    }
}
