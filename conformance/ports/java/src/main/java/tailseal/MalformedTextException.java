package tailseal;

/**
 * Text could not be converted without changing it: a string has a lone surrogate, or a body is not
 * UTF-8. The detail message says where. This is a failure to do the job, and no verdict.
 */
public final class MalformedTextException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    MalformedTextException(String reason) {
        super(reason);
    }
}
