package dev.onceguard.method;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.ConstantDynamic;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/**
 * Follows values through one method's byte code, along its operand stack and its variables, and tells where they are used.
 * Where two paths meet with different values the value is unknown, so what it reports holds on every path.
 */
final class ValueFlow extends MethodVisitor {
    /** What is in a slot of the stack or of the variables. As in the JVM, a long or a double takes two. */
    interface Value {
        default Value field(String name) {
            return Plain.UNKNOWN;
        }
    }

    enum Plain implements Value {
        UNKNOWN,
        /** Gives way to the value of any other path. */
        NOTHING,
        /** The object that the caller asks about. */
        FOLLOWED
    }

    /**
     * A call, a lambda or a write to a field. A lambda counts as a call of its body with what it captures.
     *
     * @param operands the receiver, if there is one, and the arguments
     * @param lambda the name of the interface that it implements, if it is a lambda
     */
    record Use(
            int opcode,
            String owner,
            String name,
            String descriptor,
            List<Value> operands,
            @Nullable String lambda) {}

    private record Handler(Label from, Label to, Label code) {}

    private record Instruction(Consumer<Frame> effect, boolean goesOn, List<Label> jumps) {}

    private final List<Instruction> instructions = new ArrayList<>();
    private final List<Handler> handlers = new ArrayList<>();
    private final Map<Label, Integer> positions = new HashMap<>();
    private int variables;

    private ValueFlow() {
        super(SpringAsmInfo.ASM_VERSION);
    }

    /** It has no uses if there is no byte code to read, as in a native image. */
    static ValueFlow of(Executable method) {
        ValueFlow flow = new ValueFlow();
        Class<?> type = method.getDeclaringClass();
        String wanted = signature(method);
        ClassVisitor finder = new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
            @Override
            public @Nullable MethodVisitor visitMethod(
                    int access, String name, String descriptor, @Nullable String generic, String @Nullable [] thrown) {
                return wanted.equals(name + descriptor) ? flow : null;
            }
        };
        try (InputStream file = type.getResourceAsStream(ClassUtils.getClassFileName(type))) {
            if (file != null) {
                new ClassReader(file).accept(finder, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
            }
            return flow;
        } catch (IOException | IllegalArgumentException unreadable) {
            return new ValueFlow();
        }
    }

    /** Its name and descriptor, as byte code spells them. */
    static String signature(Executable code) {
        Type[] parameters = new Type[code.getParameterCount()];
        for (int i = 0; i < parameters.length; i++) {
            parameters[i] = Type.getType(code.getParameterTypes()[i]);
        }
        return code instanceof Method method
                ? method.getName() + Type.getMethodDescriptor(method)
                : "<init>" + Type.getMethodDescriptor(Type.VOID_TYPE, parameters);
    }

    /** What the method does if its first variables, which are its receiver and its arguments, hold these values. */
    List<Use> uses(List<Value> arguments) {
        if (instructions.isEmpty()) {
            return List.of();
        }
        Frame first = new Frame(new ArrayList<>(arguments));
        first.push(variables - arguments.size());
        Map<Integer, Frame> before = new HashMap<>(Map.of(0, first));
        Map<Integer, List<Use>> uses = new TreeMap<>();
        Deque<Integer> changed = new ArrayDeque<>(List.of(0));
        while (!changed.isEmpty()) {
            int at = changed.pop();
            Frame frame = new Frame(new ArrayList<>(requireNonNull(before.get(at)).slots));
            Map<Integer, Frame> next = new HashMap<>();
            for (Handler handler : handlers) {
                if (position(handler.from()) <= at && at < position(handler.to())) {
                    Frame caught = new Frame(new ArrayList<>(frame.slots.subList(0, variables)));
                    caught.push(1);
                    next.put(position(handler.code()), caught);
                }
            }
            Instruction instruction = instructions.get(at);
            instruction.effect().accept(frame);
            uses.put(at, frame.uses);
            instruction.jumps().forEach(label -> next.put(position(label), frame));
            if (instruction.goesOn()) {
                next.put(at + 1, frame);
            }
            next.forEach((target, arriving) -> {
                Frame known = before.putIfAbsent(target, new Frame(new ArrayList<>(arriving.slots)));
                if (known == null || known.meet(arriving)) {
                    changed.push(target);
                }
            });
        }
        return uses.values().stream().flatMap(List::stream).toList();
    }

    private int position(Label label) {
        return requireNonNull(positions.get(label));
    }

    /** The variables, and after them the stack. */
    private static final class Frame {
        final List<Value> slots;
        final List<Use> uses = new ArrayList<>();

        Frame(List<Value> slots) {
            this.slots = slots;
        }

        void push(int unknown) {
            slots.addAll(Collections.nCopies(unknown, Plain.UNKNOWN));
        }

        List<Value> pop(int count) {
            List<Value> top = slots.subList(slots.size() - count, slots.size());
            List<Value> popped = List.copyOf(top);
            top.clear();
            return popped;
        }

        void duplicate(int count, int under) {
            slots.addAll(slots.size() - count - under, List.copyOf(slots.subList(slots.size() - count, slots.size())));
        }

        /** Returns whether it has changed. */
        boolean meet(Frame other) {
            boolean changed = false;
            for (int i = 0; i < slots.size(); i++) {
                Value mine = slots.get(i);
                Value theirs = other.slots.get(i);
                if (mine != Plain.UNKNOWN && theirs != Plain.NOTHING && !mine.equals(theirs)) {
                    slots.set(i, mine == Plain.NOTHING ? theirs : Plain.UNKNOWN);
                    changed = true;
                }
            }
            return changed;
        }
    }

    private void add(Consumer<Frame> effect) {
        instructions.add(new Instruction(effect, true, List.of()));
    }

    private void replace(int popped, int pushed) {
        add(frame -> {
            frame.pop(popped);
            frame.push(pushed);
        });
    }

    private void branch(int popped, boolean goesOn, List<Label> jumps) {
        instructions.add(new Instruction(frame -> frame.pop(popped), goesOn, jumps));
    }

    @Override
    public void visitLabel(Label label) {
        positions.put(label, instructions.size());
    }

    @Override
    public void visitTryCatchBlock(Label from, Label to, Label code, @Nullable String type) {
        handlers.add(new Handler(from, to, code));
    }

    @Override
    public void visitMaxs(int stack, int locals) {
        variables = locals;
    }

    @Override
    public void visitInsn(int opcode) {
        if (opcode == Opcodes.ACONST_NULL) {
            add(frame -> frame.slots.add(Plain.NOTHING));
        } else if (opcode >= Opcodes.DUP && opcode <= Opcodes.DUP2_X2) {
            add(frame -> frame.duplicate(1 + (opcode - Opcodes.DUP) / 3, (opcode - Opcodes.DUP) % 3));
        } else if (opcode == Opcodes.SWAP) {
            add(frame -> Collections.swap(frame.slots, frame.slots.size() - 1, frame.slots.size() - 2));
        } else if ((opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN) || opcode == Opcodes.ATHROW) {
            branch(0, false, List.of());
        } else {
            int growth = growth(opcode);
            replace(Math.max(0, -growth), Math.max(0, growth));
        }
    }

    /** The remaining instructions leave only numbers and items of arrays, so the height of the stack is all that changes. */
    private static int growth(int opcode) {
        if ((opcode >= Opcodes.IADD && opcode <= Opcodes.DREM) || (opcode >= Opcodes.IAND && opcode <= Opcodes.LXOR)) {
            // The odd ones work on longs and doubles.
            return -1 - opcode % 2;
        }
        if (opcode >= Opcodes.ISHL && opcode <= Opcodes.LUSHR) {
            return -1;
        }
        return switch (opcode) {
            case Opcodes.LCONST_0, Opcodes.LCONST_1, Opcodes.DCONST_0, Opcodes.DCONST_1 -> 2;
            case Opcodes.I2L, Opcodes.I2D, Opcodes.F2L, Opcodes.F2D -> 1;
            case Opcodes.L2I, Opcodes.L2F, Opcodes.D2I, Opcodes.D2F, Opcodes.FCMPL, Opcodes.FCMPG -> -1;
            case Opcodes.IALOAD, Opcodes.FALOAD, Opcodes.AALOAD, Opcodes.BALOAD, Opcodes.CALOAD, Opcodes.SALOAD -> -1;
            case Opcodes.POP, Opcodes.MONITORENTER, Opcodes.MONITOREXIT -> -1;
            case Opcodes.POP2 -> -2;
            case Opcodes.LCMP, Opcodes.DCMPL, Opcodes.DCMPG -> -3;
            case Opcodes.IASTORE, Opcodes.FASTORE, Opcodes.AASTORE, Opcodes.BASTORE, Opcodes.CASTORE, Opcodes.SASTORE ->
                -3;
            case Opcodes.LASTORE, Opcodes.DASTORE -> -4;
            default -> opcode >= Opcodes.ICONST_M1 && opcode <= Opcodes.FCONST_2 ? 1 : 0;
        };
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
        replace(opcode == Opcodes.NEWARRAY ? 1 : 0, 1);
    }

    @Override
    public void visitLdcInsn(Object value) {
        boolean wide = value instanceof Long
                || value instanceof Double
                || (value instanceof ConstantDynamic constant && constant.getSize() == 2);
        replace(0, wide ? 2 : 1);
    }

    @Override
    public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
        replace(dimensions, 1);
    }

    @Override
    public void visitVarInsn(int opcode, int variable) {
        switch (opcode) {
            case Opcodes.ALOAD -> add(frame -> frame.slots.add(frame.slots.get(variable)));
            case Opcodes.ILOAD, Opcodes.FLOAD -> replace(0, 1);
            case Opcodes.LLOAD, Opcodes.DLOAD -> replace(0, 2);
            case Opcodes.LSTORE, Opcodes.DSTORE -> replace(2, 0);
            default -> add(frame -> frame.slots.set(variable, frame.pop(1).get(0)));
        }
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
        if (opcode != Opcodes.CHECKCAST) {
            replace(opcode == Opcodes.NEW ? 0 : 1, 1);
        }
    }

    @Override
    public void visitJumpInsn(int opcode, Label label) {
        switch (opcode) {
            case Opcodes.GOTO -> branch(0, false, List.of(label));
            // A subroutine, which no compiler has written since Java 6.
            case Opcodes.JSR -> replace(0, 0);
            default -> branch(opcode >= Opcodes.IF_ICMPEQ && opcode <= Opcodes.IF_ACMPNE ? 2 : 1, true, List.of(label));
        }
    }

    @Override
    public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... cases) {
        List<Label> jumps = new ArrayList<>(List.of(cases));
        jumps.add(otherwise);
        branch(1, false, jumps);
    }

    @Override
    public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] cases) {
        visitTableSwitchInsn(0, 0, otherwise, cases);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        int size = Type.getType(descriptor).getSize();
        // Kotlin parks a coroutine's variables in such fields. They come back as they are on the path that did not
        // suspend.
        boolean parked = name.matches("L\\$\\d+");
        switch (opcode) {
            case Opcodes.GETSTATIC -> replace(0, size);
            case Opcodes.GETFIELD ->
                add(frame -> {
                    Value holder = frame.pop(1).get(0);
                    frame.slots.add(parked ? Plain.NOTHING : holder.field(name));
                    frame.push(size - 1);
                });
            default -> use(opcode, owner, name, descriptor, opcode == Opcodes.PUTFIELD ? size + 1 : size, 0);
        }
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        int sizes = Type.getArgumentsAndReturnSizes(descriptor);
        use(opcode, owner, name, descriptor, (sizes >> 2) - (opcode == Opcodes.INVOKESTATIC ? 1 : 0), sizes & 3);
    }

    private void use(int opcode, String owner, String name, String descriptor, int popped, int pushed) {
        add(frame -> {
            frame.uses.add(new Use(opcode, owner, name, descriptor, frame.pop(popped), null));
            frame.push(pushed);
        });
    }

    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
        int sizes = Type.getArgumentsAndReturnSizes(descriptor);
        int captured = (sizes >> 2) - 1;
        if (!bootstrap.getOwner().equals("java/lang/invoke/LambdaMetafactory")
                || !(arguments[1] instanceof Handle body)
                || body.getTag() == Opcodes.H_NEWINVOKESPECIAL) {
            replace(captured, sizes & 3);
            return;
        }
        int opcode =
                switch (body.getTag()) {
                    case Opcodes.H_INVOKESTATIC -> Opcodes.INVOKESTATIC;
                    case Opcodes.H_INVOKESPECIAL -> Opcodes.INVOKESPECIAL;
                    default -> Opcodes.INVOKEVIRTUAL;
                };
        String lambda = Type.getReturnType(descriptor).getClassName();
        add(frame -> {
            frame.uses.add(
                    new Use(opcode, body.getOwner(), body.getName(), body.getDesc(), frame.pop(captured), lambda));
            frame.push(1);
        });
    }
}
