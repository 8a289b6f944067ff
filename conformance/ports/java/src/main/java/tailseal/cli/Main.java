package tailseal.cli;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import tailseal.Tailseal;

/** The command: a role as its argument, and the verdict as its exit code. */
public final class Main {
    private static final int SUCCESS = 0;
    private static final int FAILURE = 1;
    private static final int WRONG_USAGE = 2;

    private Main() {
    }

    public static void main(String[] args) {
        System.exit(run(args, new StandardInput(), new StandardOutput()));
    }

    static int run(String[] args, InputStream in, OutputStream out) {
        try {
            return switch (args.length == 1 ? args[0] : "") {
                case "verify" -> Tailseal.verify(in).exitCode();
                case "open" -> Tailseal.open(in, out).exitCode();
                case "seal" -> {
                    Tailseal.seal(in, out);
                    yield SUCCESS;
                }
                case "adapter" -> {
                    Adapter.serve(in, out);
                    yield SUCCESS;
                }
                default -> {
                    System.err.println("usage: tailseal-java verify|open|seal < input\n       tailseal-java adapter");
                    yield WRONG_USAGE;
                }
            };
        } catch (IOException e) {
            return fail(e.getMessage());
        } catch (OutOfMemoryError e) {
            return fail("not enough memory to hold the body");
        }
    }

    private static int fail(String reason) {
        System.err.println("tailseal-java: " + reason);
        return FAILURE;
    }
}
