package tailseal;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** What the reader and the writer must agree on. Each char in these strings stands for one byte. */
final class Syntax {
    static final String BOM = "\u00ef\u00bb\u00bf";
    static final String MAGIC = "TAILSEAL/";
    static final String VERSION = "1";
    static final String BEGIN = " BEGIN bytes=";
    static final String BEFORE_BODY = "\n\n";
    static final int MAX_LENGTH_DIGITS = 15;

    private Syntax() {
    }

    /** All that a writer emits before the body. */
    static byte[] head(long length) {
        return ascii(MAGIC + VERSION + BEGIN + length + BEFORE_BODY);
    }

    /** All that a writer emits after the body, which {@code sha256} has taken in. */
    static byte[] tail(long length, MessageDigest sha256) {
        return ascii(beforeDigest(length) + hexDigest(sha256) + "\n");
    }

    static String beforeDigest(long length) {
        return "\n" + MAGIC + VERSION + " END bytes=" + length + " sha256=";
    }

    static String hexDigest(MessageDigest sha256) {
        return HexFormat.of().formatHex(sha256.digest());
    }

    static byte[] ascii(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }

    static MessageDigest newSha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java platform must offer SHA-256", e);
        }
    }
}
