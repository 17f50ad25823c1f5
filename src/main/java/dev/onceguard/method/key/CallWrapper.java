package dev.onceguard.method.key;

import dev.onceguard.method.json.Fields;
import dev.onceguard.method.json.Hashes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelEvaluationException;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.SpelNodeImpl;

/** Judges an operator or a method call of a {@link KeyExpression} by its inputs and its result. */
final class CallWrapper extends NodeWrapper {
    /** Methods of the JDK and of Spring's utilities that use all of every argument. */
    private static final Set<String> SPELLING = Set.of(
            "format",
            "formatted",
            "join",
            "concat",
            "append",
            "insert",
            "add",
            "replace",
            "valueOf",
            "toString",
            "deepToString",
            "hash",
            "hashCode",
            "collectionToDelimitedString",
            "collectionToCommaDelimitedString",
            "arrayToDelimitedString",
            "arrayToCommaDelimitedString");

    /** Methods of the same classes that combine the hash codes of their arguments. */
    private static final Set<String> HASHING =
            Set.of("hash", "hashCode", "deepHashCode", "nullSafeHash", "nullSafeHashCode");

    /** The variable that collects the inputs of the innermost call. No expression can spell its name. */
    private static final String INPUTS = "onceguard inputs";

    private record Input(@Nullable Object value, boolean chosen) {
        boolean isMissing() {
            return value == null
                    || (!chosen
                            && value instanceof CharSequence text
                            && text.toString().isBlank());
        }
    }

    private record Inputs(List<Input> list) {}

    CallWrapper(SpelNodeImpl node) {
        super(node);
    }

    @Override
    public TypedValue getValueInternal(ExpressionState state) {
        Object target = state.getActiveContextObject().getValue();
        List<Input> inputs = new ArrayList<>();
        TypedValue result = call(state, inputs);
        List<?> values = inputs.stream().map(Input::value).toList();
        if (node instanceof MethodReference method && target != null) {
            if (method.getName().equals("toString") && inputs.isEmpty()) {
                KeyPart.check(target, String.valueOf(result.getValue()), true);
            }
            checkHash(method.getName(), target, values);
        }
        boolean whole = usesAllInputs(target);
        if (whole && inputs.stream().anyMatch(Input::isMissing)) {
            throw new KeyPart.Missing();
        }
        if (result.getValue() instanceof CharSequence text) {
            if (whole) {
                inputs.forEach(input -> KeyPart.check(input.value(), text.toString(), true));
            } else {
                KeyPart.check(values.toArray(), text.toString(), false);
            }
        }
        return result;
    }

    private static void checkHash(String method, Object target, List<?> arguments) {
        if (method.equals("hashCode") && arguments.isEmpty()) {
            KeyPart.checkHashed(List.of(target));
        } else if (method.equals("identityHashCode") && arguments.size() == 1) {
            throw arguments.get(0) == null ? new KeyPart.Missing() : KeyPart.noHash(arguments.get(0));
        } else if (HASHING.contains(method) && isUtility(ownerOf(target))) {
            // All but Objects.hashCode take a lone array by its elements.
            boolean spread = arguments.size() == 1 && !(ownerOf(target) == Objects.class && method.equals("hashCode"));
            KeyPart.checkHashed(spread ? Hashes.spread(arguments.get(0)) : arguments);
        }
    }

    private TypedValue call(ExpressionState state, List<Input> inputs) {
        EvaluationContext context = state.getEvaluationContext();
        Object outer = context.lookupVariable(INPUTS);
        context.setVariable(INPUTS, new Inputs(inputs));
        try {
            return node.getValueInternal(state);
        } catch (NullPointerException | IllegalArgumentException | SpelEvaluationException e) {
            if (inputs.stream().anyMatch(input -> input.value() == null)) {
                throw new KeyPart.Missing();
            }
            throw e;
        } finally {
            context.setVariable(INPUTS, outer);
        }
    }

    /** Any other method may handle a null, sort a set or pick an id, so only an argument that its result spells out is judged. */
    private boolean usesAllInputs(@Nullable Object target) {
        if (!(node instanceof MethodReference method)) {
            return true;
        }
        if (target == null || !SPELLING.contains(method.getName())) {
            return false;
        }
        Class<?> owner = ownerOf(target);
        boolean hasDefault =
                owner == Objects.class && method.getName().equals("toString") && method.getChildCount() == 2;
        return !hasDefault && isUtility(owner);
    }

    private static Class<?> ownerOf(Object target) {
        return target instanceof Class<?> type ? type : target.getClass();
    }

    private static boolean isUtility(Class<?> owner) {
        return Fields.isJdk(owner) || owner.getPackageName().equals("org.springframework.util");
    }

    /** Reports an operand or an argument to the call that it is for. */
    static final class InputWrapper extends NodeWrapper {
        private final boolean chosen;

        InputWrapper(SpelNodeImpl node, boolean chosen) {
            super(node);
            this.chosen = chosen;
        }

        @Override
        public TypedValue getValueInternal(ExpressionState state) {
            TypedValue value = node.getValueInternal(state);
            if (state.getEvaluationContext().lookupVariable(INPUTS) instanceof Inputs inputs) {
                inputs.list().add(new Input(value.getValue(), chosen));
            }
            return value;
        }
    }
}
