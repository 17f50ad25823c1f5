package dev.onceguard.interleavings;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.io.InputStream;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.ClassWriter;
import org.springframework.asm.Handle;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;

/** Loads a copy of the library whose clocks, timers and waits are the {@link StandIns}, so that the engine needs no seam for them. */
final class DivertingLoader extends ClassLoader {
    private static final String STAND_INS = Type.getInternalName(StandIns.class);
    private static final Set<String> DIVERTED = Stream.of(StandIns.class.getDeclaredMethods())
            .map(method -> method.getName() + Type.getMethodDescriptor(method))
            .collect(toSet());

    DivertingLoader() {
        super(DivertingLoader.class.getClassLoader());
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> known = name.startsWith("dev.onceguard.") ? findLoadedClass(name) : super.loadClass(name, resolve);
        if (known != null) {
            return known;
        }
        try (InputStream file = requireNonNull(getResourceAsStream(name.replace('.', '/') + ".class"))) {
            byte[] code = name.startsWith(StandIns.class.getPackageName())
                    ? file.readAllBytes()
                    : diverted(new ClassReader(file));
            return defineClass(name, code, 0, code.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    private static byte[] diverted(ClassReader original) {
        ClassWriter copy = new ClassWriter(0);
        original.accept(
                new ClassVisitor(SpringAsmInfo.ASM_VERSION, copy) {
                    @Override
                    public MethodVisitor visitMethod(
                            int access, String name, String type, String generic, String[] thrown) {
                        return new Calls(super.visitMethod(access, name, type, generic, thrown));
                    }
                },
                0);
        return copy.toByteArray();
    }

    private static final class Calls extends MethodVisitor {
        Calls(MethodVisitor next) {
            super(SpringAsmInfo.ASM_VERSION, next);
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String type, boolean isInterface) {
            String asStatic = opcode == Opcodes.INVOKESTATIC ? type : "(L" + owner + ";" + type.substring(1);
            if (DIVERTED.contains(name + asStatic)) {
                super.visitMethodInsn(Opcodes.INVOKESTATIC, STAND_INS, name, asStatic, false);
            } else {
                super.visitMethodInsn(opcode, owner, name, type, isInterface);
            }
        }

        /** For a reference to a static method, such as {@code System::nanoTime}. */
        @Override
        public void visitInvokeDynamicInsn(String name, String type, Handle bootstrap, Object... arguments) {
            super.visitInvokeDynamicInsn(
                    name,
                    type,
                    bootstrap,
                    Stream.of(arguments)
                            .map(each -> each instanceof Handle method
                                            && DIVERTED.contains(method.getName() + method.getDesc())
                                    ? new Handle(
                                            Opcodes.H_INVOKESTATIC,
                                            STAND_INS,
                                            method.getName(),
                                            method.getDesc(),
                                            false)
                                    : each)
                            .toArray());
        }
    }
}
