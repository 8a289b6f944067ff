package tailseal;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.MessageDigest;
import java.util.Arrays;

/** Gives one input its verdict, in one pass and constant memory. */
final class EnvelopeReader {
    private static final int END_OF_INPUT = -1;
    private static final int BUFFER_BYTES = 64 * 1024;
    // HotSpot uses the CPU's SHA-256 only in methods it has seen called often, which small updates bring about early.
    private static final int DIGEST_STEP_BYTES = 2048;

    private final InputStream input;
    private final OutputStream unverifiedBody;
    private final byte[] buffer;
    private int position;
    private int limit;
    private boolean ended;
    // Positions in the buffer, which mean something only if it holds the whole input.
    private int bodyStart;
    private int bodyEnd;

    EnvelopeReader(InputStream input, OutputStream unverifiedBody) {
        this.input = input;
        this.unverifiedBody = unverifiedBody;
        this.buffer = new byte[BUFFER_BYTES];
    }

    /** Reads in place: the message is a buffer that is full, and is never filled again. */
    private EnvelopeReader(byte[] message) {
        this.input = InputStream.nullInputStream();
        this.unverifiedBody = OutputStream.nullOutputStream();
        this.buffer = message;
        this.limit = message.length;
        this.ended = true;
    }

    static Verdict verifyInPlace(byte[] message) {
        return new EnvelopeReader(message).readInPlace();
    }

    static byte[] openInPlace(byte[] message) throws NotIntactException {
        var reader = new EnvelopeReader(message);
        Verdict verdict = reader.readInPlace();
        if (verdict != Verdict.INTACT) {
            throw new NotIntactException(verdict);
        }
        return Arrays.copyOfRange(message, reader.bodyStart, reader.bodyEnd);
    }

    private Verdict readInPlace() {
        try {
            return read();
        } catch (IOException e) {
            throw new AssertionError("reading an array does no I/O", e);
        }
    }

    Verdict read() throws IOException {
        int bomBytes = acceptPrefixOf(Syntax.BOM);
        if (bomBytes > 0 && bomBytes < Syntax.BOM.length()) {
            return verdictWithoutMagic("");
        }
        skipPadding();
        int magicBytes = acceptPrefixOf(Syntax.MAGIC);
        if (magicBytes < Syntax.MAGIC.length()) {
            return verdictWithoutMagic(Syntax.MAGIC.substring(0, magicBytes));
        }
        boolean startsAsOurVersion = accept(Syntax.VERSION);
        if (isDigit(peek())) {
            return Verdict.UNSUPPORTED;
        }
        if (!startsAsOurVersion || !acceptRestOfEnvelope()) {
            return hasMore() ? Verdict.ALTERED : Verdict.TRUNCATED;
        }
        skipPadding();
        return hasMore() ? Verdict.ALTERED : Verdict.INTACT;
    }

    private Verdict verdictWithoutMagic(String matchedMagic) throws IOException {
        if (!hasMore()) {
            return Verdict.TRUNCATED;
        }
        var search = new TraceSearch();
        // A UTF-16 trace can start at the T that was already consumed.
        search.findsIn(Syntax.ascii(matchedMagic), 0, matchedMagic.length());
        while (hasMore()) {
            if (search.findsIn(buffer, position, limit)) {
                return Verdict.ALTERED;
            }
            position = limit;
        }
        return Verdict.UNSEALED;
    }

    /** Like every accept method, leaves a wrong byte unread, which tells a change from a cut. */
    private boolean acceptRestOfEnvelope() throws IOException {
        if (!accept(Syntax.BEGIN) || !isDigit(peek())) {
            return false;
        }
        long length = readLength();
        if (!accept(Syntax.BEFORE_BODY)) {
            return false;
        }
        MessageDigest sha256 = Syntax.newSha256();
        return acceptBody(length, sha256)
                && accept(Syntax.beforeDigest(length))
                && acceptInEitherCase(Syntax.hexDigest(sha256));
    }

    private long readLength() throws IOException {
        if (accept("0")) {
            return 0;
        }
        long length = 0;
        for (int digits = 0; digits < Syntax.MAX_LENGTH_DIGITS && isDigit(peek()); digits++) {
            length = length * 10 + buffer[position++] - '0';
        }
        return length;
    }

    private boolean acceptBody(long length, MessageDigest sha256) throws IOException {
        bodyStart = position;
        long missing = length;
        while (missing > 0 && hasMore()) {
            int count = (int) Math.min(missing, Math.min(limit - position, DIGEST_STEP_BYTES));
            sha256.update(buffer, position, count);
            unverifiedBody.write(buffer, position, count);
            position += count;
            missing -= count;
        }
        bodyEnd = position;
        return missing == 0;
    }

    private boolean acceptInEitherCase(String lowerCase) throws IOException {
        for (char expected : lowerCase.toCharArray()) {
            if (peek() != expected && peek() != Character.toUpperCase(expected)) {
                return false;
            }
            position++;
        }
        return true;
    }

    private boolean accept(String expected) throws IOException {
        return acceptPrefixOf(expected) == expected.length();
    }

    private int acceptPrefixOf(String expected) throws IOException {
        int matched = 0;
        while (matched < expected.length() && peek() == expected.charAt(matched)) {
            position++;
            matched++;
        }
        return matched;
    }

    private void skipPadding() throws IOException {
        while (isPadding(peek())) {
            int next = position + 1;
            while (next < limit && isPadding(buffer[next])) {
                next++;
            }
            position = next;
        }
    }

    private int peek() throws IOException {
        return hasMore() ? buffer[position] & 0xff : END_OF_INPUT;
    }

    private boolean hasMore() throws IOException {
        // The end is remembered because a terminal reports it only once.
        while (position == limit && !ended) {
            int count = input.read(buffer);
            ended = count == END_OF_INPUT;
            position = 0;
            limit = Math.max(count, 0);
        }
        return position < limit;
    }

    private static boolean isDigit(int value) {
        return value >= '0' && value <= '9';
    }

    private static boolean isPadding(int value) {
        return value == ' ' || value == '\t' || value == '\r' || value == '\n';
    }
}
