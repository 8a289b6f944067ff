package tailseal;

/** What a reader says of an input. Only {@link #INTACT} says anything about the body. */
public enum Verdict {
    /** All of the body arrived, unchanged. */
    INTACT(0),
    /** The input ends before it should. */
    TRUNCATED(20),
    /** There was an envelope, and something changed it. */
    ALTERED(21),
    /** No trace of an envelope. */
    UNSEALED(22),
    /** Another version of the format. */
    UNSUPPORTED(23);

    private final int exitCode;

    Verdict(int exitCode) {
        this.exitCode = exitCode;
    }

    /**
     * Gives the code by which a command reports this verdict.
     *
     * @return 0 for {@link #INTACT}, and otherwise 20 to 23
     */
    public int exitCode() {
        return exitCode;
    }
}
