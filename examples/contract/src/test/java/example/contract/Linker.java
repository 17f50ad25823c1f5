package example.contract;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.FieldVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;

/** Looks members up on this class path. It reads class files, since reflection fails on a class with an absent dependency. */
final class Linker {
    private final Map<String, Optional<Declared>> classes = new HashMap<>();

    private record Declared(List<String> supertypes, Set<String> members) {}

    boolean has(String type) {
        return classes.computeIfAbsent(type, Linker::read).isPresent();
    }

    boolean isBroken(Reference reference) {
        return lacks(reference.owner(), reference.name(), reference.descriptor());
    }

    private boolean lacks(String type, String name, String descriptor) {
        return classes.computeIfAbsent(type, Linker::read)
                .map(declared -> !declared.members().contains(name + descriptor)
                        && (name.equals("<init>")
                                || declared.supertypes().stream().allMatch(parent -> lacks(parent, name, descriptor))))
                .orElse(true);
    }

    private static Optional<Declared> read(String type) {
        try (InputStream file = ClassLoader.getSystemResourceAsStream(type + ".class")) {
            return file == null ? Optional.empty() : Optional.of(declaredBy(new ClassReader(file)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Declared declaredBy(ClassReader type) {
        Set<String> members = new HashSet<>();
        type.accept(
                new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
                    @Override
                    public MethodVisitor visitMethod(
                            int access, String name, String descriptor, String signature, String[] exceptions) {
                        members.add(name + descriptor);
                        return null;
                    }

                    @Override
                    public FieldVisitor visitField(
                            int access, String name, String descriptor, String signature, Object value) {
                        members.add(name + descriptor);
                        return null;
                    }
                },
                ClassReader.SKIP_CODE);
        return new Declared(
                Stream.concat(Stream.of(type.getSuperName()).filter(Objects::nonNull), Stream.of(type.getInterfaces()))
                        .toList(),
                members);
    }
}
