package tailseal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static tailseal.Verdict.ALTERED;
import static tailseal.Verdict.INTACT;
import static tailseal.Verdict.TRUNCATED;
import static tailseal.Verdict.UNSEALED;
import static tailseal.Verdict.UNSUPPORTED;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class TailsealTest {
    private static final String BODY = "Do not publish.\n";
    private static final String DIGEST = "1b6fe5a4ac0aa4b97a0a99f0b04937daf292060472fe48d2e0475c290b996d75";
    private static final String HEAD = "TAILSEAL/1 BEGIN bytes=16\n\n" + BODY + "\nTAILSEAL/1 END bytes=16 sha256=";
    private static final String ENVELOPE = HEAD + DIGEST;
    private static final String BOM = "\u00ef\u00bb\u00bf";

    static Stream<Arguments> examples() {
        return Stream.of(
                examplesOf(INTACT, ENVELOPE, BOM + " \t\r\n" + HEAD + DIGEST.toUpperCase(Locale.ROOT) + "\r\n"),
                examplesOf(TRUNCATED, "", "\u00ef\u00bb", HEAD + "1b6F", "TAILSEAL/1 BEGIN bytes=999999999999999\n\nx"),
                examplesOf(ALTERED, HEAD + "1b6e", "TAILSEAL/1 BEGIN bytes=016", "TAILSEAL/1 BEGIN bytes=16\r",
                        "TAILSEAL/1.1", "see TAILSEAL/2", "TAILTAILSEAL/", "T\0A\0I\0L\0S\0E\0A\0L\0/",
                        "TAILSEAL/1 BEGIN bytes=1000000000000000", ENVELOPE + "\f", "\n" + BOM + ENVELOPE),
                examplesOf(UNSUPPORTED, "TAILSEAL/12", BOM + "\nTAILSEAL/01"),
                examplesOf(UNSEALED, BODY, "TAILSEAL\n", "\u00ef\u00bbTAIL"))
                .flatMap(group -> group);
    }

    @ParameterizedTest
    @MethodSource("examples")
    void verdictAndBodyDoNotDependOnSplits(Verdict expected, String input) throws IOException {
        assertEquals(expected, Tailseal.verify(reads(input.split(""))));
        for (int split = 0; split <= input.length(); split++) {
            var body = new ByteArrayOutputStream();
            assertEquals(expected, Tailseal.open(reads(input.substring(0, split), input.substring(split)), body));
            assertEquals(expected == INTACT ? BODY : "", body.toString(ISO_8859_1));
        }
    }

    @Test
    void everyCutIsTruncated() throws IOException {
        String message = BOM + "\n" + ENVELOPE;
        for (int cut = 0; cut < message.length(); cut++) {
            assertEquals(TRUNCATED, Tailseal.verify(reads(message.substring(0, cut))));
        }
    }

    @Test
    void sealWritesTheOneEncoding() throws IOException {
        assertEquals(ENVELOPE + "\n", seal(BODY));
    }

    @Test
    void anyBodySurvivesSealAndOpen() throws IOException {
        for (String body : List.of("", "\0\u00ff\r\n", "x".repeat(1 << 16), ENVELOPE.repeat(2000))) {
            var opened = new ByteArrayOutputStream();
            assertEquals(INTACT, Tailseal.open(reads(seal(body)), opened));
            assertEquals(body, opened.toString(ISO_8859_1));
        }
    }

    @Test
    void readErrorIsNotTheEnd() throws IOException {
        InputStream broken = InputStream.nullInputStream();
        broken.close();
        var body = new ByteArrayOutputStream();
        assertThrows(IOException.class, () -> Tailseal.open(new SequenceInputStream(reads(ENVELOPE), broken), body));
        assertEquals(0, body.size());
    }

    @Test
    void limitIsInclusive() throws IOException {
        var held = new HeldBody(3);
        held.write(new byte[3]);
        assertThrows(BodyTooLargeException.class, () -> held.write(0));
    }

    private static Stream<Arguments> examplesOf(Verdict verdict, String... inputs) {
        return Stream.of(inputs).map(input -> arguments(verdict, input));
    }

    private static String seal(String body) throws IOException {
        var message = new ByteArrayOutputStream();
        Tailseal.seal(reads(body), message);
        return message.toString(ISO_8859_1);
    }

    private static InputStream reads(String... pieces) {
        return new SequenceInputStream(Collections.enumeration(
                Stream.of(pieces).map(piece -> new ByteArrayInputStream(piece.getBytes(ISO_8859_1))).toList()));
    }
}
