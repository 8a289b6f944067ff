package tailseal.cli;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.locks.LockSupport;

/** Waits when a non-blocking stdin has no data yet, where {@code System.in} throws. */
final class StandardInput extends InputStream {
    // Java cannot select on an inherited pipe, so waiting means trying again.
    static final long RETRY_NANOS = 1_000_000;

    private final FileChannel channel = new FileInputStream(FileDescriptor.in).getChannel();

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        ByteBuffer target = ByteBuffer.wrap(bytes, offset, length);
        try {
            int count = channel.read(target);
            while (count == 0 && length > 0) {
                LockSupport.parkNanos(RETRY_NANOS);
                count = channel.read(target);
            }
            return count;
        } catch (IOException e) {
            throw new IOException("cannot read standard input: " + e.getMessage(), e);
        }
    }
}
