package tailseal;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;

/** The Tailseal envelope, version 1. No method closes or flushes a stream. */
public final class Tailseal {
    /** The largest body that {@link #open} and {@link #seal} hold in memory: 1 GiB. */
    public static final int MAX_BODY_BYTES = 1 << 30;

    private Tailseal() {
    }

    /** Judges input of any size in constant memory, and stops reading once the verdict is certain. */
    public static Verdict verify(InputStream message) throws IOException {
        return new EnvelopeReader(message, OutputStream.nullOutputStream()).read();
    }

    /**
     * Judges the input, and writes its body only if it is intact.
     *
     * @throws BodyTooLargeException if more than {@link #MAX_BODY_BYTES} of body arrive
     */
    public static Verdict open(InputStream message, OutputStream body) throws IOException {
        var held = new HeldBody(MAX_BODY_BYTES);
        Verdict verdict = new EnvelopeReader(message, held).read();
        if (verdict == Verdict.INTACT) {
            held.writeTo(body);
        }
        return verdict;
    }

    /**
     * Writes the body's envelope and a final LF, once all of the body has been read.
     *
     * @throws BodyTooLargeException if more than {@link #MAX_BODY_BYTES} arrive
     */
    public static void seal(InputStream body, OutputStream message) throws IOException {
        var held = new HeldBody(MAX_BODY_BYTES);
        MessageDigest sha256 = Syntax.newSha256();
        long length = body.transferTo(new DigestOutputStream(held, sha256));
        message.write(Syntax.ascii(Syntax.MAGIC + Syntax.VERSION + Syntax.BEGIN + length + Syntax.BEFORE_BODY));
        held.writeTo(message);
        message.write(Syntax.ascii(Syntax.beforeDigest(length) + Syntax.hexDigest(sha256) + "\n"));
    }
}
