package tailseal;

import java.util.Locale;

/**
 * A message was not opened, because its verdict is not {@link Verdict#INTACT}. Say so to whoever
 * relies on the message, and ask the sender for it again. This exception holds no part of the body.
 */
public final class NotIntactException extends Exception {
    private static final long serialVersionUID = 1L;

    /** Why the message was not opened. */
    private final Verdict verdict;

    NotIntactException(Verdict verdict) {
        super("the message is not intact: it is " + verdict.name().toLowerCase(Locale.ROOT));
        this.verdict = verdict;
    }

    /**
     * Says why the message was not opened.
     *
     * @return any verdict but {@link Verdict#INTACT}
     */
    public Verdict verdict() {
        return verdict;
    }
}
