package dev.onceguard.method.key;

import static java.util.Objects.requireNonNull;

import dev.onceguard.store.PrivateField;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelEvaluationException;
import org.springframework.expression.spel.SpelMessage;
import org.springframework.expression.spel.ast.ConstructorReference;
import org.springframework.expression.spel.ast.Elvis;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.Literal;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.Operator;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.expression.spel.ast.Ternary;
import org.springframework.expression.spel.standard.SpelExpressionParser;

/**
 * A {@code key} expression that watches what goes into its text. The finished text cannot tell a null from the word "null",
 * so each operator and call is judged with its inputs, as SpEL evaluates it. The text itself stays SpEL's own.
 */
public final class KeyExpression {
    private static final Set<String> ARITHMETIC = Set.of("+", "-", "*", "/", "%", "^");
    private static final Set<SpelMessage> ON_NULL = Set.of(
            SpelMessage.PROPERTY_OR_FIELD_NOT_READABLE_ON_NULL,
            SpelMessage.METHOD_CALL_ON_NULL_OBJECT_NOT_ALLOWED,
            SpelMessage.CANNOT_INDEX_INTO_NULL_VALUE);

    private final SpelNodeImpl root;

    public KeyExpression(String text) {
        root = watch((SpelNodeImpl) new SpelExpressionParser().parseRaw(text).getAST());
    }

    /** Returns null if the key is missing. */
    public @Nullable String text(EvaluationContext context) {
        try {
            return KeyText.of(root.getValue(new ExpressionState(context)));
        } catch (KeyPart.Missing e) {
            return null;
        } catch (SpelEvaluationException e) {
            if (ON_NULL.contains(e.getMessageCode()) || isProjectionOfNull(e)) {
                return null;
            }
            throw e;
        }
    }

    private static boolean isProjectionOfNull(SpelEvaluationException e) {
        Object[] inserts = e.getInserts();
        return (e.getMessageCode() == SpelMessage.PROJECTION_NOT_SUPPORTED_ON_TYPE
                        || e.getMessageCode() == SpelMessage.INVALID_TYPE_FOR_SELECTION)
                && inserts != null
                && "null".equals(inserts[0]);
    }

    private static SpelNodeImpl watch(SpelNodeImpl node) {
        if (node instanceof Operator operator && !ARITHMETIC.contains(operator.getOperatorName())) {
            // A comparison asks about a null, and puts none into the key. Nor does any other condition.
            return node;
        }
        boolean call = node instanceof Operator || node instanceof MethodReference;
        // SpEL has no hook for the operands of +, and no public way to replace a node.
        SpelNodeImpl[] children =
                (SpelNodeImpl[]) requireNonNull(PrivateField.SPEL_NODE_CHILDREN.read(SpelNodeImpl.class, node));
        // A constructor's first child is the name of its class.
        int first =
                node instanceof Ternary || node instanceof Selection || node instanceof ConstructorReference ? 1 : 0;
        for (int i = first; i < children.length; i++) {
            SpelNodeImpl child = children[i];
            // In {id: 1} and #map[id], SpEL takes a property for a plain name, and must see it as it is.
            boolean name = child instanceof PropertyOrFieldReference
                    && (node instanceof Indexer || (node instanceof InlineMap && i % 2 == 0));
            if (!name) {
                children[i] = call ? new CallWrapper.InputWrapper(watch(child), isChosen(child)) : watch(child);
            }
        }
        if (call) {
            return new CallWrapper(node);
        }
        return node instanceof InlineMap || node instanceof Projection || node instanceof Selection
                ? new OrderWrapper(node)
                : node;
    }

    /** Whether a blank from this node is its author's choice, such as a separator or a default. */
    private static boolean isChosen(SpelNodeImpl node) {
        return node instanceof Literal || node instanceof Elvis || node instanceof Ternary || node instanceof OpPlus;
    }
}
