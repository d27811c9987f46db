import java.io.*;
import java.lang.reflect.InvocationTargetException;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.stream.Stream;
import org.jacoco.agent.rt.RT;

/** Runs commands from stdin in one JVM, each in a new class loader, and leaves a reply file for each. */
public class Batch {
    static final int OUTPUT_LIMIT = 1 << 20;
    static volatile Integer exitCode;

    static class Exit extends ThreadDeath {}

    static class Capture extends ByteArrayOutputStream {
        @Override
        public synchronized void write(byte[] bytes, int offset, int length) {
            if (exitCode == null && size() < OUTPUT_LIMIT) super.write(bytes, offset, length);
        }
    }

    public static void main(String[] arguments) throws Exception {
        DataInputStream requests = new DataInputStream(new ByteArrayInputStream(System.in.readAllBytes()));
        Path root = Path.of(arguments[0]);
        List<URL> libraries = new ArrayList<>();
        for (File jar : root.resolve("lib").toFile().listFiles()) libraries.add(jar.toURI().toURL());
        libraries.add(0, root.resolve("probe/classes").toUri().toURL());
        catchExits();
        for (int index = 0; requests.available() > 0; index++) {
            if (!run(requests, libraries.toArray(new URL[0]), arguments[1], index)) break;
        }
        Runtime.getRuntime().halt(0);
    }

    /** Where the JVM no longer allows this, an exit ends the batch, and the caller starts another. */
    @SuppressWarnings("removal")
    static void catchExits() {
        Thread main = Thread.currentThread();
        try {
            System.setSecurityManager(new SecurityManager() {
                public void checkPermission(java.security.Permission permission) {}

                public void checkExit(int code) {
                    if (Thread.currentThread() == main) return;
                    if (exitCode == null) exitCode = code;
                    throw new Exit();
                }
            });
        } catch (UnsupportedOperationException unsupported) {
            return;
        }
    }

    static boolean run(DataInputStream request, URL[] path, String mainClass, int index) throws Exception {
        int timeout = request.readInt();
        System.setIn(new ByteArrayInputStream(list(request).get(0)));
        String[] arguments = list(request).stream().map(Batch::text).toArray(String[]::new);
        List<byte[]> files = list(request);
        for (int at = 0; at < files.size(); at += 2) {
            Path file = Path.of(text(files.get(at))).toAbsolutePath();
            Files.createDirectories(file.getParent());
            Files.write(file, files.get(at + 1));
        }
        Capture out = new Capture(), err = new Capture();
        System.setOut(new PrintStream(out, true, StandardCharsets.UTF_8));
        System.setErr(new PrintStream(err, true, StandardCharsets.UTF_8));
        exitCode = null;
        URLClassLoader loader = new URLClassLoader(path);
        Thread program = new Thread(null, () -> {
            try {
                var main = loader.loadClass(mainClass).getMethod("main", String[].class);
                main.setAccessible(true);
                main.invoke(null, (Object) arguments);
            } catch (InvocationTargetException | ExceptionInInitializerError thrown) {
                System.err.print("Exception in thread \"main\" " + thrown.getCause());
                if (exitCode == null) exitCode = 1;
            } catch (ReflectiveOperationException broken) {
                exitCode = 127;
            }
        }, "main", 8 << 20);
        program.setContextClassLoader(loader);
        Thread onExit = new Thread(() -> reply(index, false, files.size() / 2, out, err));
        Runtime.getRuntime().addShutdownHook(onExit);
        program.start();
        program.join(timeout);
        Runtime.getRuntime().removeShutdownHook(onExit);
        reply(index, program.isAlive(), files.size() / 2, out, err);
        loader.close();
        return !program.isAlive();
    }

    static void reply(int index, boolean timedOut, int fixtures, Capture out, Capture err) {
        try (Stream<Path> found = Files.walk(Path.of("."));
             DataOutputStream reply = new DataOutputStream(new BufferedOutputStream(new FileOutputStream("/tmp/.trace/" + index)))) {
            List<Path> left = new ArrayList<>();
            found.skip(1).forEach(left::add);
            reply.writeInt(exitCode == null ? 0 : exitCode & 255);
            reply.writeBoolean(timedOut);
            reply.writeBoolean(left.stream().filter(Files::isRegularFile).count() > fixtures);
            reply.writeInt(out.size());
            reply.writeInt(err.size());
            out.writeTo(reply);
            err.writeTo(reply);
            try {
                reply.write(RT.getAgent().getExecutionData(true));
            } catch (IllegalStateException nothingRan) {
                reply.flush();
            }
            Collections.reverse(left);
            for (Path path : left) Files.delete(path);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    static List<byte[]> list(DataInputStream request) throws IOException {
        List<byte[]> parts = new ArrayList<>();
        for (int count = request.readInt(); count > 0; count--) parts.add(request.readNBytes(request.readInt()));
        return parts;
    }

    static String text(byte[] bytes) {
        return new String(bytes, StandardCharsets.UTF_8);
    }
}
