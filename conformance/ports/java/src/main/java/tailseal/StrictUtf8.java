package tailseal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.Locale;

/** UTF-8 that fails where {@code String.getBytes} and {@code new String} silently substitute. */
final class StrictUtf8 {
    private StrictUtf8() {
    }

    static byte[] encode(String text) {
        int index = 0;
        while (index < text.length()) {
            // A whole pair comes back as one code point, so any surrogate seen here is alone.
            int codePoint = text.codePointAt(index);
            if (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE) {
                throw new MalformedTextException(String.format(Locale.ROOT,
                        "the text has a lone surrogate, U+%04X at index %d, which UTF-8 cannot encode",
                        codePoint, index));
            }
            index += Character.charCount(codePoint);
        }
        return text.getBytes(UTF_8);
    }

    static String decode(byte[] body) {
        ByteBuffer bytes = ByteBuffer.wrap(body);
        // UTF-8 never gives more chars than it has bytes.
        CharBuffer text = CharBuffer.allocate(body.length);
        if (UTF_8.newDecoder().decode(bytes, text, true).isError()) {
            throw new MalformedTextException("the message is intact, but its body is not UTF-8 at byte "
                    + bytes.position() + "; use openBytes to get the bytes");
        }
        return text.flip().toString();
    }
}
