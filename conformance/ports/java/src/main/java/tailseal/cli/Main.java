package tailseal.cli;

import java.io.IOException;
import tailseal.Tailseal;

/** The adapter command: a role as its argument, and the verdict as its exit code. */
public final class Main {
    private static final int SUCCESS = 0;
    private static final int FAILURE = 1;
    private static final int WRONG_USAGE = 2;

    private Main() {
    }

    public static void main(String[] args) {
        System.exit(run(args));
    }

    private static int run(String[] args) {
        try {
            return switch (args.length == 1 ? args[0] : "") {
                case "verify" -> Tailseal.verify(new StandardInput()).exitCode();
                case "open" -> Tailseal.open(new StandardInput(), new StandardOutput()).exitCode();
                case "seal" -> {
                    Tailseal.seal(new StandardInput(), new StandardOutput());
                    yield SUCCESS;
                }
                default -> {
                    System.err.println("usage: tailseal-java verify|open|seal < input");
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
