package dev.onceguard.campaign;

import dev.onceguard.Idempotent;
import dev.onceguard.testing.Release;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import lombok.SneakyThrows;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.ClassWriter;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Makes the guard throw an OutOfMemoryError on entry to a random method, while that is switched on. */
@RestController
public class RandomErrors {
    // A request enters a few hundred methods, so a few requests in a hundred meet an Error.
    private static final int ONE_IN = 5000;

    /** Every package, whatever its name, but the API's root, the wiring, the operator's side and the service. */
    private static final String GUARD = "dev/onceguard/(?!autoconfigure/|observe/|service/)\\w+/.*\\.class";

    private static volatile boolean on;

    @PostMapping("/errors/{state}")
    void set(@PathVariable boolean state) {
        on = state;
    }

    /** The copies that {@link #instrumentedClasses} makes call this. A class that failed to initialise would never load again. */
    public static void maybeThrow() {
        if (on
                && ThreadLocalRandom.current().nextInt(ONE_IN) == 0
                && StackWalker.getInstance()
                        .walk(frames ->
                                frames.noneMatch(frame -> frame.getMethodName().equals("<clinit>")))) {
            throw new OutOfMemoryError("the campaign's");
        }
    }

    /** Returns a new folder with copies of the guard's classes, to put first on a class path. */
    @SneakyThrows
    static Path instrumentedClasses() {
        Path from = Release.origin(Idempotent.class);
        Path to = Files.createTempDirectory("onceguard-classes");
        try (Stream<Path> files = Files.walk(from).map(from::relativize)) {
            for (Path file :
                    files.filter(path -> path.toString().matches(GUARD)).toList()) {
                Files.createDirectories(to.resolve(file).getParent());
                Files.write(to.resolve(file), instrument(Files.readAllBytes(from.resolve(file))));
            }
        }
        return to;
    }

    private static byte[] instrument(byte[] original) {
        ClassWriter copy = new ClassWriter(0);
        new ClassReader(original)
                .accept(
                        new ClassVisitor(SpringAsmInfo.ASM_VERSION, copy) {
                            @Override
                            public MethodVisitor visitMethod(
                                    int access, String name, String descriptor, String signature, String[] exceptions) {
                                MethodVisitor method =
                                        super.visitMethod(access, name, descriptor, signature, exceptions);
                                return (access & Opcodes.ACC_SYNTHETIC) != 0
                                        ? method
                                        : new MethodVisitor(api, method) {
                                            @Override
                                            public void visitCode() {
                                                super.visitCode();
                                                visitMethodInsn(
                                                        Opcodes.INVOKESTATIC,
                                                        RandomErrors.class
                                                                .getName()
                                                                .replace('.', '/'),
                                                        "maybeThrow",
                                                        "()V",
                                                        false);
                                            }
                                        };
                            }
                        },
                        0);
        return copy.toByteArray();
    }
}
