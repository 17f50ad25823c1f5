package example.contract;

import java.util.HashSet;
import java.util.Set;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;

/** A use of a method or a field, in the JVM's notation. */
record Reference(String user, String owner, String name, String descriptor) {
    /** All that a class makes, method references such as {@code headers::add} included. */
    static Set<Reference> allIn(ClassReader type) {
        Set<Reference> found = new HashSet<>();
        MethodVisitor code = new MethodVisitor(SpringAsmInfo.ASM_VERSION) {
            @Override
            public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean onInterface) {
                add(owner, name, descriptor);
            }

            @Override
            public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
                add(owner, name, descriptor);
            }

            @Override
            public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
                for (Object argument : arguments) {
                    if (argument instanceof Handle target) {
                        add(target.getOwner(), target.getName(), target.getDesc());
                    }
                }
            }

            private void add(String owner, String name, String descriptor) {
                found.add(new Reference(type.getClassName(), owner, name, descriptor));
            }
        };
        type.accept(
                new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
                    @Override
                    public MethodVisitor visitMethod(
                            int access, String name, String descriptor, String signature, String[] exceptions) {
                        return code;
                    }
                },
                ClassReader.SKIP_DEBUG);
        return found;
    }

    @Override
    public String toString() {
        return user + " uses " + owner + "." + name + " " + descriptor;
    }
}
