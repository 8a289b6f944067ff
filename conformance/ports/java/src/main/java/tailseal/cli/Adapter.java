package tailseal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** The long-lived adapter of spec/conformance.md: runs the command once for each request, in memory. */
final class Adapter {
    private Adapter() {
    }

    static void serve(InputStream in, OutputStream replies) throws IOException {
        var requests = new BufferedInputStream(in);
        replies.write("TAILSEAL-ADAPTER/1\n".getBytes(UTF_8));
        replies.flush();
        while (hasMore(requests)) {
            String header = readLine(requests);
            if (!header.matches("[0-9]{1,9} [0-9]{1,9}")) {
                throw new IOException("a request must start with two numbers of at most 9 digits");
            }
            String[] numbers = header.split(" ");
            String[] args = new String[Integer.parseInt(numbers[0])];
            for (int i = 0; i < args.length; i++) {
                args[i] = readLine(requests);
            }
            byte[] input = read(requests, Integer.parseInt(numbers[1]));

            var output = new ByteArrayOutputStream();
            int code = Main.run(args, new ByteArrayInputStream(input), output);
            replies.write((code + " " + output.size() + "\n").getBytes(UTF_8));
            output.writeTo(replies);
            replies.flush();
        }
    }

    private static boolean hasMore(BufferedInputStream in) throws IOException {
        in.mark(1);
        boolean more = in.read() >= 0;
        in.reset();
        return more;
    }

    private static String readLine(InputStream in) throws IOException {
        var line = new ByteArrayOutputStream();
        for (byte next = read(in, 1)[0]; next != '\n'; next = read(in, 1)[0]) {
            line.write(next);
        }
        return line.toString(UTF_8);
    }

    private static byte[] read(InputStream in, int length) throws IOException {
        byte[] bytes = new byte[length];
        if (in.readNBytes(bytes, 0, length) < length) {
            throw new IOException("the input ends inside a request");
        }
        return bytes;
    }
}
