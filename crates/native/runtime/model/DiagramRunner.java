package heapwright;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;

/** Calls a validator on each diagram in a file, and writes a line for each to another. */
final class DiagramRunner {
    /** How many diagrams have been started. */
    private static volatile long started;

    private DiagramRunner() {
    }

    /** Takes two files, the validator's class, name and descriptor, and a case's milliseconds. */
    public static void main(String[] args) throws IOException {
        PrintWriter out = new PrintWriter(args[1], StandardCharsets.UTF_8);
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        System.setErr(System.out);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> end(out, "exit")));
        new Thread(() -> watch(out, Long.parseLong(args[5]))).start();
        DataInputStream in =
            new DataInputStream(new BufferedInputStream(new FileInputStream(args[0])));
        for (int count = in.readInt(); count > 0; count--) {
            Diagram diagram = read(in);
            started++;
            out.println(respond(diagram, args).replaceAll("\\R", " "));
        }
        end(out, "end");
    }

    private static void end(PrintWriter out, String line) {
        out.println(line);
        out.flush();
        Runtime.getRuntime().halt(0);
    }

    /** The first case also loads the classes, so it gets longer. */
    private static void watch(PrintWriter out, long millis) {
        try {
            for (long seen = -1; seen != started || seen == 0; Thread.sleep(millis)) {
                seen = started;
                Thread.sleep(seen == 1 ? 1000 : 0);
            }
        } catch (InterruptedException e) {
            return;
        }
        end(out, "timeout");
    }

    private static String respond(Diagram diagram, String[] args) {
        try {
            return "returns " + diagram.call(args[2], args[3], args[4]);
        } catch (Diagram.Unbuildable e) {
            return "unbuildable " + e.getMessage();
        } catch (Throwable e) {
            String place = "";
            for (StackTraceElement frame : e.getStackTrace()) {
                place = place.isEmpty() && frame.getModuleName() == null ? " at " + frame : place;
            }
            return (Diagram.isDeliberate(e) ? "stops " : "crashes ") + e + place;
        }
    }

    private static Diagram read(DataInputStream in) throws IOException {
        Diagram diagram = new Diagram();
        for (int objects = in.readInt(); objects > 0; objects--) {
            String name = text(in);
            diagram.add(name, text(in));
            for (int fields = in.readInt(); fields > 0; fields--) {
                String field = text(in);
                int count = in.readInt();
                String[] values = count < 0 ? null : new String[count];
                for (int i = 0; i < count; i++) {
                    values[i] = text(in);
                }
                diagram.set(name, field, values);
            }
        }
        return diagram;
    }

    private static String text(DataInputStream in) throws IOException {
        return new String(in.readNBytes(in.readInt()), StandardCharsets.UTF_8);
    }
}
