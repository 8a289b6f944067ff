package tailseal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the methods on arrays and strings on every envelope vector. */
@EnabledIf(value = "isInCheckout", disabledReason = "this folder was copied out of the checkout, so it has no vectors")
class VectorsTest {
    private static final Path CHECKOUT = Path.of("../../..");
    private static final Path FOLDER = CHECKOUT.resolve("vectors/envelope");

    /** Looks for the spec, not the vectors, so that in the checkout missing vectors fail the test. */
    static boolean isInCheckout() {
        return Files.exists(CHECKOUT.resolve("spec/envelope.md"));
    }

    static Stream<Named<JsonObject>> vectors() throws IOException {
        JsonObject manifest = JsonParser.parseString(Files.readString(FOLDER.resolve("manifest.json")))
                .getAsJsonObject();
        return manifest.getAsJsonArray("vectors").asList().stream()
                .map(entry -> entry.getAsJsonObject())
                .map(vector -> Named.of(vector.get("id").getAsString(), vector));
    }

    @ParameterizedTest
    @MethodSource("vectors")
    void agreesWithTheManifest(JsonObject vector) throws IOException, NotIntactException {
        byte[] message = Files.readAllBytes(FOLDER.resolve(vector.get("file").getAsString()));
        JsonObject expected = vector.getAsJsonObject("expected");
        Verdict verdict = Verdict.valueOf(expected.get("verdict").getAsString().toUpperCase(Locale.ROOT));

        assertEquals(verdict, Tailseal.verifyBytes(message));
        if (isUtf8(message)) {
            assertEquals(verdict, Tailseal.verifyText(text(message)));
        }
        if (verdict != Verdict.INTACT) {
            checkRefused(message, verdict);
            return;
        }
        int offset = expected.get("body_offset").getAsInt();
        byte[] body = Arrays.copyOfRange(message, offset, offset + expected.get("body_bytes").getAsInt());
        checkOpened(message, body);
        if (vector.getAsJsonArray("roles").contains(new JsonPrimitive("seal"))) {
            checkSealed(message, body);
        }
    }

    private static void checkRefused(byte[] message, Verdict verdict) {
        assertEquals(verdict, refusal(() -> Tailseal.openBytes(message)));
        assertEquals(verdict, refusal(() -> Tailseal.openBytesAsText(message)));
        if (isUtf8(message)) {
            assertEquals(verdict, refusal(() -> Tailseal.openText(text(message))));
        }
    }

    private static void checkOpened(byte[] message, byte[] body) throws NotIntactException {
        assertArrayEquals(body, Tailseal.openBytes(message));
        if (isUtf8(body)) {
            assertEquals(text(body), Tailseal.openBytesAsText(message));
            assertEquals(text(body), Tailseal.openText(text(message)));
        } else {
            assertThrows(MalformedTextException.class, () -> Tailseal.openBytesAsText(message));
        }
    }

    private static void checkSealed(byte[] message, byte[] body) {
        assertArrayEquals(message, Tailseal.sealBytes(body));
        if (isUtf8(body)) {
            assertEquals(text(message), Tailseal.sealText(text(body)));
        }
    }

    private static Verdict refusal(Executable open) {
        return assertThrows(NotIntactException.class, open).verdict();
    }

    /** Decided without the code under test: only UTF-8 survives the lenient round trip. */
    private static boolean isUtf8(byte[] bytes) {
        return Arrays.equals(bytes, text(bytes).getBytes(UTF_8));
    }

    private static String text(byte[] bytes) {
        return new String(bytes, UTF_8);
    }
}
