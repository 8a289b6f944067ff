package tailseal;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.Objects;

/**
 * The Tailseal envelope, version 1: seals, verifies and opens streams, byte arrays and strings.
 *
 * <pre>{@code
 * String message = Tailseal.sealText("Do not publish.");
 * String body = Tailseal.openText(message); // throws NotIntactException after a cut or a change
 * }</pre>
 *
 * <p>Text is always UTF-8, and is never trimmed, normalised or repaired. No argument may be null. No
 * method closes or flushes a stream, or keeps or changes an array. All are safe to call from many
 * threads, as long as nothing changes an array during the call that was given it.
 */
public final class Tailseal {
    /** The largest body that {@link #open} and {@link #seal} hold in memory: 1 GiB. */
    public static final int MAX_BODY_BYTES = 1 << 30;

    // A JVM can refuse the last few sizes below Integer.MAX_VALUE, however much memory it has.
    private static final int MAX_ARRAY_BYTES = Integer.MAX_VALUE - 8;

    private Tailseal() {
    }

    /**
     * Judges input of any size in constant memory, and stops reading once the verdict is certain.
     *
     * @param message the input to judge
     * @return its verdict
     * @throws IOException if reading fails
     */
    public static Verdict verify(InputStream message) throws IOException {
        return new EnvelopeReader(message, OutputStream.nullOutputStream()).read();
    }

    /**
     * Judges the input, and writes its body only if it is intact.
     *
     * @param message the input to judge
     * @param body where the body goes
     * @return the verdict; nothing was written unless it is {@link Verdict#INTACT}
     * @throws BodyTooLargeException if more than {@link #MAX_BODY_BYTES} of body arrive
     * @throws IOException if reading or writing fails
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
     * @param body any bytes
     * @param message where the envelope goes
     * @throws BodyTooLargeException if more than {@link #MAX_BODY_BYTES} arrive
     * @throws IOException if reading or writing fails
     */
    public static void seal(InputStream body, OutputStream message) throws IOException {
        var held = new HeldBody(MAX_BODY_BYTES);
        MessageDigest sha256 = Syntax.newSha256();
        long length = body.transferTo(new DigestOutputStream(held, sha256));
        message.write(Syntax.head(length));
        held.writeTo(message);
        message.write(Syntax.tail(length, sha256));
    }

    // The methods below have names of their own, because an overload would make calls such as
    // verify(null), and some uses of Tailseal::verify, ambiguous.

    /**
     * Judges a message, without copying it.
     *
     * @param message the input to judge
     * @return its verdict
     */
    public static Verdict verifyBytes(byte[] message) {
        return EnvelopeReader.verifyInPlace(Objects.requireNonNull(message, "message is null"));
    }

    /**
     * Gives the body of an intact message.
     *
     * @param message the input to judge
     * @return the body, in a new array
     * @throws NotIntactException on any verdict but {@link Verdict#INTACT}
     */
    public static byte[] openBytes(byte[] message) throws NotIntactException {
        return EnvelopeReader.openInPlace(Objects.requireNonNull(message, "message is null"));
    }

    /**
     * Seals a body.
     *
     * @param body any bytes
     * @return the envelope and a final LF, in a new array
     * @throws IllegalArgumentException if that would not fit in an array, which holds about 2 GiB
     */
    public static byte[] sealBytes(byte[] body) {
        Objects.requireNonNull(body, "body is null");
        MessageDigest sha256 = Syntax.newSha256();
        sha256.update(body);
        byte[] head = Syntax.head(body.length);
        byte[] tail = Syntax.tail(body.length, sha256);
        int size = arraySize((long) head.length + body.length + tail.length);
        return ByteBuffer.allocate(size).put(head).put(body).put(tail).array();
    }

    /**
     * Judges the UTF-8 bytes of a string. If the message arrived as bytes, use {@link #verifyBytes}:
     * decoding them can itself change them.
     *
     * @param message the input to judge
     * @return its verdict
     * @throws MalformedTextException if the string has a lone surrogate, as after a cut inside a pair
     */
    public static Verdict verifyText(String message) {
        return verifyBytes(StrictUtf8.encode(Objects.requireNonNull(message, "message is null")));
    }

    /**
     * Gives the body of an intact message that is held as a string. If the message arrived as bytes,
     * use {@link #openBytesAsText}.
     *
     * @param message the input to judge
     * @return the body
     * @throws NotIntactException on any verdict but {@link Verdict#INTACT}
     * @throws MalformedTextException if the string has a lone surrogate, as after a cut inside a pair
     */
    public static String openText(String message) throws NotIntactException {
        return openBytesAsText(StrictUtf8.encode(Objects.requireNonNull(message, "message is null")));
    }

    /**
     * Gives the body of an intact message as text.
     *
     * @param message the input to judge
     * @return the body, decoded from UTF-8; a byte order mark in it is kept
     * @throws NotIntactException on any verdict but {@link Verdict#INTACT}
     * @throws MalformedTextException if the message is intact but its body is not UTF-8
     */
    public static String openBytesAsText(byte[] message) throws NotIntactException {
        return StrictUtf8.decode(openBytes(message));
    }

    /**
     * Seals the UTF-8 bytes of a string. Send the result as UTF-8, with its line ends unchanged.
     *
     * @param body the text to seal
     * @return the envelope and a final LF
     * @throws MalformedTextException if the string has a lone surrogate
     */
    public static String sealText(String body) {
        byte[] message = sealBytes(StrictUtf8.encode(Objects.requireNonNull(body, "body is null")));
        return new String(message, StandardCharsets.UTF_8);
    }

    static int arraySize(long messageBytes) {
        if (messageBytes > MAX_ARRAY_BYTES) {
            throw new IllegalArgumentException("a message of " + messageBytes + " bytes does not fit in an array");
        }
        return (int) messageBytes;
    }
}
