import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import tailseal.BodyTooLargeException;
import tailseal.Tailseal;
import tailseal.Verdict;

/**
 * Pins the calls that existing programs make. A change that stops this file from compiling or
 * passing breaks those programs too: add to the API, and leave this file alone.
 */
public final class ExistingCaller {
    private interface Reading<I, R> {
        R apply(I input) throws IOException;
    }

    private interface Copying {
        void apply(InputStream from, OutputStream to) throws IOException;
    }

    private ExistingCaller() {
    }

    public static void main(String[] args) throws IOException {
        var message = new ByteArrayOutputStream();
        var body = new ByteArrayOutputStream();
        Copying seal = Tailseal::seal;
        seal.apply(new ByteArrayInputStream(new byte[] {'h', 'i'}), message);
        Verdict verdict = Tailseal.open(new ByteArrayInputStream(message.toByteArray()), body);
        System.out.print(verdict + " " + body + " " + Tailseal.MAX_BODY_BYTES);
        for (Verdict each : Verdict.values()) {
            System.out.print(" " + each + "=" + each.exitCode());
        }
    }

    /** Never run. An overload of one of these names would make its lines ambiguous. */
    static void callsThatAnOverloadWouldBreak() throws IOException {
        Tailseal.verify(null);
        Tailseal.open(null, null);
        Tailseal.seal(null, null);
        infer(Tailseal::verify).apply(InputStream.nullInputStream()).exitCode();
    }

    static IOException stillAnIoException(BodyTooLargeException failure) {
        return failure;
    }

    private static <I, R> Reading<I, R> infer(Reading<I, R> reading) {
        return reading;
    }
}
