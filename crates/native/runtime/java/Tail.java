package heapwright;

import java.io.OutputStream;
import java.nio.charset.StandardCharsets;

/** Keeps the end of what is written to it. */
final class Tail extends OutputStream {
  private final byte[] bytes = new byte[1 << 14];
  private int length;

  @Override
  public synchronized void write(int next) {
    if (length == bytes.length) {
      length /= 2;
      System.arraycopy(bytes, length, bytes, 0, length);
    }
    bytes[length++] = (byte) next;
  }

  /** What it has, which it then forgets. */
  synchronized String take() {
    String text = new String(bytes, 0, length, StandardCharsets.UTF_8);
    length = 0;
    return text;
  }
}
