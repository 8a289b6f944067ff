package tailseal;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/** Holds bytes in blocks, because one growing array would need up to twice the body's size. */
final class HeldBody extends OutputStream {
    private static final int BLOCK_BYTES = 64 * 1024;

    private final List<byte[]> blocks = new ArrayList<>();
    private final int limit;
    private int size;

    HeldBody(int limit) {
        this.limit = limit;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value});
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        if (length > limit - size) {
            throw new BodyTooLargeException(limit);
        }
        int copied = 0;
        while (copied < length) {
            int used = size % BLOCK_BYTES;
            if (used == 0) {
                blocks.add(new byte[BLOCK_BYTES]);
            }
            int count = Math.min(length - copied, BLOCK_BYTES - used);
            System.arraycopy(bytes, offset + copied, blocks.get(blocks.size() - 1), used, count);
            copied += count;
            size += count;
        }
    }

    void writeTo(OutputStream out) throws IOException {
        for (int i = 0; i < blocks.size(); i++) {
            out.write(blocks.get(i), 0, Math.min(BLOCK_BYTES, size - i * BLOCK_BYTES));
        }
    }
}
