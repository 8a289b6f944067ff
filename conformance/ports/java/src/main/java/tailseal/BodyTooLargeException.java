package tailseal;

import java.io.IOException;

/** More body arrived than can be held. This is a failure to do the job, and no verdict. */
public final class BodyTooLargeException extends IOException {
    private static final long serialVersionUID = 1L;

    BodyTooLargeException(int limit) {
        super("the body is over the limit of " + limit + " bytes");
    }
}
