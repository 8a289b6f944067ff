package tailseal.cli;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.locks.LockSupport;

/** Reports failures, which {@code System.out} hides, and waits when a non-blocking stdout is full. */
final class StandardOutput extends OutputStream {
    private final FileChannel channel = new FileOutputStream(FileDescriptor.out).getChannel();

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value});
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        ByteBuffer source = ByteBuffer.wrap(bytes, offset, length);
        try {
            while (source.hasRemaining()) {
                if (channel.write(source) == 0) {
                    LockSupport.parkNanos(StandardInput.RETRY_NANOS);
                }
            }
        } catch (IOException e) {
            throw new IOException("cannot write standard output: " + e.getMessage(), e);
        }
    }
}
