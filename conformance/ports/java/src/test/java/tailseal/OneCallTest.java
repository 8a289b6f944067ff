package tailseal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The edges of the methods on arrays and strings that no vector reaches. */
class OneCallTest {
    private static final String EMOJI = "\ud83d\ude00";

    @ParameterizedTest
    @ValueSource(strings = {"", " a\r\n", "\0", "\ufeffmark", "\ufffd?", "e\u0301\u00e9", EMOJI, "\ud836\udc00"})
    void textSurvivesUnchanged(String body) throws NotIntactException {
        String message = Tailseal.sealText(body);
        assertArrayEquals(Tailseal.sealBytes(body.getBytes(UTF_8)), message.getBytes(UTF_8));
        assertEquals(body, Tailseal.openText(message));
    }

    @ParameterizedTest
    @ValueSource(strings = {"\ud83d", "\ude00", "\ud83dx", "\ude00\ud83d", "\ud83d" + EMOJI})
    void loneSurrogateIsRefusedAndLocated(String broken) {
        String text = EMOJI + broken;
        assertFails(MalformedTextException.class, "at index 2,", () -> Tailseal.sealText(text));
        assertFails(MalformedTextException.class, "at index 2,", () -> Tailseal.verifyText(text));
        assertFails(MalformedTextException.class, "at index 2,", () -> Tailseal.openText(text));
    }

    /** String.getBytes turns a lone surrogate into "?", which would make this change look intact. */
    @Test
    void loneSurrogateDoesNotPassForAQuestionMark() {
        String changed = Tailseal.sealText("why?").replace('?', '\ud800');
        assertFails(MalformedTextException.class, "U+D800", () -> Tailseal.verifyText(changed));
    }

    /** After "a": no such byte, a stray continuation, overlong, a surrogate, past U+10FFFF, unfinished. */
    @ParameterizedTest
    @ValueSource(strings = {"61ff", "6180", "61c080", "61eda080", "61f4908080", "61e282"})
    void bodyThatIsNotUtf8OpensOnlyAsBytes(String hex) throws NotIntactException {
        byte[] body = HexFormat.of().parseHex(hex);
        byte[] message = Tailseal.sealBytes(body);
        assertFails(MalformedTextException.class, "not UTF-8 at byte 1;", () -> Tailseal.openBytesAsText(message));
        assertArrayEquals(body, Tailseal.openBytes(message));
    }

    @Test
    void cutInsideACharacterIsAVerdictWhenGivenAsBytes() {
        String message = Tailseal.sealText(EMOJI);
        byte[] cut = Arrays.copyOf(message.getBytes(UTF_8), message.indexOf(EMOJI) + 2);
        assertFails(NotIntactException.class, "it is truncated", () -> Tailseal.openBytesAsText(cut));
    }

    @Test
    void nullIsNamed() {
        assertFails(NullPointerException.class, "message is null", () -> Tailseal.verifyBytes(null));
        assertFails(NullPointerException.class, "message is null", () -> Tailseal.openBytes(null));
        assertFails(NullPointerException.class, "message is null", () -> Tailseal.openBytesAsText(null));
        assertFails(NullPointerException.class, "message is null", () -> Tailseal.verifyText(null));
        assertFails(NullPointerException.class, "message is null", () -> Tailseal.openText(null));
        assertFails(NullPointerException.class, "body is null", () -> Tailseal.sealBytes(null));
        assertFails(NullPointerException.class, "body is null", () -> Tailseal.sealText(null));
    }

    /** Goes through the helper, because a real body of this size would need 2 GiB of heap. */
    @Test
    void messageTooLongForAnArrayIsRefused() {
        assertEquals(Integer.MAX_VALUE - 8, Tailseal.arraySize(Integer.MAX_VALUE - 8));
        assertFails(IllegalArgumentException.class, "2147483648 bytes", () -> Tailseal.arraySize(1L << 31));
    }

    private static void assertFails(Class<? extends Exception> type, String words, Executable call) {
        String message = assertThrows(type, call).getMessage();
        assertTrue(message.contains(words), message);
    }
}
