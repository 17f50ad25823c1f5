package dev.onceguard.method.key;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.TypedValue;
import org.springframework.expression.common.ExpressionUtils;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelEvaluationException;
import org.springframework.expression.spel.SpelMessage;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Elvis;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.Literal;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.Ternary;
import org.springframework.util.ObjectUtils;

/**
 * Evaluates a {@code key} expression part by part, since the finished text cannot tell a null from the word "null". Each part
 * is evaluated once, and SpEL itself combines the values, so the text is SpEL's own.
 */
public final class KeyExpression {
    private static final Set<SpelMessage> ON_NULL = Set.of(
            SpelMessage.PROPERTY_OR_FIELD_NOT_READABLE_ON_NULL,
            SpelMessage.METHOD_CALL_ON_NULL_OBJECT_NOT_ALLOWED,
            SpelMessage.CANNOT_INDEX_INTO_NULL_VALUE);

    /** These give "null" for the name of an operand's type. */
    private static final Set<SpelMessage> ON_TYPE = Set.of(
            SpelMessage.PROJECTION_NOT_SUPPORTED_ON_TYPE,
            SpelMessage.INVALID_TYPE_FOR_SELECTION,
            SpelMessage.OPERATOR_NOT_SUPPORTED_BETWEEN_TYPES);

    /** A part that has been evaluated, in the form in which SpEL's operators take it. */
    private static final class Part extends Literal {
        final TypedValue typed;

        /** Whether the expression spells it out, so that a blank is its author's choice, such as a separator. */
        final boolean written;

        Part(TypedValue typed, boolean written) {
            super(null, 0, 1);
            this.typed = typed;
            this.written = written;
        }

        @Override
        public TypedValue getLiteralValue() {
            return typed;
        }

        @Nullable
        Object value() {
            return typed.getValue();
        }
    }

    private final ExpressionState state;

    private KeyExpression(EvaluationContext context) {
        state = new ExpressionState(context);
    }

    /**
     * Returns null if the key is missing.
     *
     * @param expression has passed {@link KeySyntax}
     * @param method is named if a part is not plain
     */
    public static @Nullable String text(SpelNode expression, EvaluationContext context, String method) {
        try {
            return KeyText.join(new KeyExpression(context).evaluate(expression).value());
        } catch (PlainParts.Missing e) {
            return null;
        } catch (PlainParts.NotPlain e) {
            throw e.in(method);
        } catch (SpelEvaluationException e) {
            if (ON_NULL.contains(e.getMessageCode())
                    || (ON_TYPE.contains(e.getMessageCode()) && ObjectUtils.containsElement(e.getInserts(), "null"))) {
                return null;
            }
            throw e;
        }
    }

    private Part evaluate(SpelNode node) {
        if (node instanceof InlineList) {
            List<@Nullable Object> items = new ArrayList<>();
            KeySyntax.children(node).forEach(item -> items.add(evaluate(item).value()));
            return new Part(new TypedValue(items), false);
        }
        if (node instanceof OpPlus) {
            Part[] operands =
                    KeySyntax.children(node).stream().map(this::operand).toArray(Part[]::new);
            return new Part(new OpPlus(0, 1, operands).getTypedValue(state), true);
        }
        if (node instanceof Ternary) {
            return evaluate(node.getChild(holds(node.getChild(0)) ? 1 : 2));
        }
        if (node instanceof Elvis) {
            Part first = evaluate(node.getChild(0));
            TypedValue kept = new Elvis(0, 1, first, new Part(TypedValue.NULL, false)).getTypedValue(state);
            return kept.getValue() == null ? evaluate(node.getChild(1)) : new Part(kept, first.written);
        }
        if (node instanceof CompoundExpression) {
            Part part = evaluate(node.getChild(0));
            for (int i = 1; i < node.getChildCount(); i++) {
                checkTarget(part.value(), node, i);
                part = step(part, node.getChild(i));
            }
            return part;
        }
        return new Part(node.getTypedValue(state), node instanceof Literal);
    }

    private Part operand(SpelNode node) {
        Part part = evaluate(node);
        Object value = part.value();
        if (part.written && value != null) {
            return part;
        }
        // SpEL spells an array, as it does a list, by its items with commas between them.
        Object items = ObjectUtils.isArray(value) ? Arrays.asList(ObjectUtils.toObjectArray(value)) : value;
        PlainParts.check(items);
        if (items instanceof Collection<?> none && none.isEmpty()) {
            throw new PlainParts.Missing();
        }
        return part;
    }

    private boolean holds(SpelNode condition) {
        Boolean holds = ExpressionUtils.convertTypedValue(
                state.getEvaluationContext(), condition.getTypedValue(state), Boolean.class);
        if (holds == null) {
            throw new PlainParts.Missing();
        }
        return holds;
    }

    /** Keeps a step of a chain from turning what is not plain into a text or a list, which would pass for plain. */
    private static void checkTarget(@Nullable Object target, SpelNode chain, int index) {
        if (target == null) {
            return;
        }
        SpelNode step = chain.getChild(index);
        String name = KeySyntax.name(step);
        if (name.equals("toString") && !PlainParts.mayBeAskedForText(target.getClass())) {
            PlainParts.check(target);
        }
        boolean sorts = name.equals("stream")
                && index + 1 < chain.getChildCount()
                && KeySyntax.name(chain.getChild(index + 1)).equals("sorted");
        boolean takesOrder = target instanceof Collection<?>
                ? !sorts && !name.equals("size")
                : target instanceof Map<?, ?> && (step instanceof Projection || step instanceof Selection);
        if (takesOrder && !PlainParts.isOrdered(target.getClass())) {
            throw new PlainParts.NotPlain(target.getClass(), null);
        }
    }

    private Part step(Part target, SpelNode step) {
        if (!(step instanceof MethodReference method) || step.getChildCount() == 0) {
            return apply(step, target);
        }
        Part[] arguments = KeySyntax.children(step).stream().map(this::evaluate).toArray(Part[]::new);
        try {
            return apply(new MethodReference(method.isNullSafe(), method.getName(), 0, 1, arguments), target);
        } catch (NullPointerException | IllegalArgumentException | SpelEvaluationException e) {
            if (Arrays.stream(arguments).anyMatch(argument -> argument.value() == null)) {
                throw new PlainParts.Missing();
            }
            throw e;
        }
    }

    private Part apply(SpelNode step, Part target) {
        state.pushActiveContextObject(target.typed);
        try {
            return new Part(step.getTypedValue(state), false);
        } finally {
            state.popActiveContextObject();
        }
    }
}
