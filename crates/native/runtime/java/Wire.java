package heapwright;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The socket to heapwright, which carries 64-bit words. When it closes, the JVM ends. */
final class Wire {
  /** It is none of the standard streams, so the code under test cannot touch it by accident. */
  private static final int DESCRIPTOR = 3;

  private final DataInputStream in;
  private final OutputStream out;
  private ByteBuffer buffer = bytes(1);

  Wire() {
    FileDescriptor socket = new FileDescriptor();
    new Slot(Access.field(FileDescriptor.class, "fd")).setBits(socket, DESCRIPTOR);
    in = new DataInputStream(new BufferedInputStream(new FileInputStream(socket)));
    out = new FileOutputStream(socket);
  }

  private static ByteBuffer bytes(int words) {
    return ByteBuffer.allocate(words * Long.BYTES).order(ByteOrder.nativeOrder());
  }

  private void fill(int words) {
    if (buffer.capacity() < words * Long.BYTES) {
      buffer = bytes(words);
    }
    try {
      in.readFully(buffer.array(), 0, words * Long.BYTES);
    } catch (IOException closed) {
      Runtime.getRuntime().halt(1);
    }
  }

  long word() {
    fill(1);
    return buffer.getLong(0);
  }

  int number() {
    return (int) word();
  }

  /** Reads so many words into an array: the one given, if it is long enough. */
  long[] words(int count, long[] spare) {
    long[] words = spare.length >= count ? spare : new long[count];
    fill(count);
    buffer.asLongBuffer().get(words, 0, count);
    return words;
  }

  /** A length, and a word for each UTF-16 unit. */
  String text() {
    char[] units = new char[number()];
    fill(units.length);
    for (int i = 0; i < units.length; i++) {
      units[i] = (char) buffer.getLong(i * Long.BYTES);
    }
    return new String(units);
  }

  String[] texts() {
    String[] texts = new String[number()];
    for (int i = 0; i < texts.length; i++) {
      texts[i] = text();
    }
    return texts;
  }

  static void append(Growing words, String text) {
    words.append(text.length());
    for (int i = 0; i < text.length(); i++) {
      words.append(text.charAt(i));
    }
  }

  void send(long... words) {
    ByteBuffer bytes = bytes(words.length);
    bytes.asLongBuffer().put(words);
    sendBytes(bytes.array());
  }

  void sendBytes(byte[] bytes) {
    try {
      out.write(bytes);
    } catch (IOException closed) {
      Runtime.getRuntime().halt(1);
    }
  }
}
