package dev.onceguard.method.key;

import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Elvis;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.Operator;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.Ternary;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** What start-up can tell of a {@code key} expression: whether {@link KeyExpression} will see each part, and whether it can be plain. */
public final class KeySyntax {
    private static final String OWN_METHOD =
            "compute the text in a method of your own that refuses a null, as in \"@keys.of(#order)\"";

    private static final Set<String> HASHING =
            Set.of("hash", "hashCode", "deepHashCode", "identityHashCode", "nullSafeHash", "nullSafeHashCode");

    /** Methods of the JDK and of Spring that spell their arguments, whatever those are. */
    private static final Set<String> SPELLING = Set.of(
            "format",
            "formatted",
            "concat",
            "join",
            "append",
            "insert",
            "toString",
            "deepToString",
            "nullSafeToString",
            "collectionToDelimitedString",
            "collectionToCommaDelimitedString",
            "arrayToDelimitedString",
            "arrayToCommaDelimitedString");

    private KeySyntax() {}

    /**
     * Throws an {@link IllegalArgumentException} with the problem and its cure.
     *
     * @param variables the declared type of each, by a name such as {@code #order}
     */
    public static void check(SpelNode expression, Map<String, Class<?>> variables) {
        checkCalls(expression);
        checkSeen(expression);
        try {
            checkTypes(expression, variables);
        } catch (PlainParts.NotPlain e) {
            throw new IllegalArgumentException("its key " + e.getMessage(), e);
        }
    }

    private static void checkCalls(SpelNode node) {
        String name = name(node);
        // SpEL calls hashCode() for the property hashCode too.
        Assert.isTrue(
                !name.equals("hashCode") && !(node instanceof MethodReference && HASHING.contains(name)),
                () -> "its key calls " + name + ", and a hash code hides a null and can be the same for two operations."
                        + " List the parts, as in \"{#order.tenant, #order.id}\", which renames the keys. To keep their spelling, "
                        + OWN_METHOD);
        boolean spells = node instanceof MethodReference && node.getChildCount() > 0 && SPELLING.contains(name);
        boolean valueOf = node instanceof CompoundExpression
                && node.getChild(0).toStringAST().matches("T\\((java\\.lang\\.)?String\\)")
                && name(node.getChild(1)).equals("valueOf");
        Assert.isTrue(
                !spells && !valueOf,
                () -> "its key calls " + (valueOf ? "valueOf" : name)
                        + ", which hides a null or a part that is not plain."
                        + " To keep the keys' spelling, join the same text with +, as in \"#order.tenant + '-' + #order.id\", or "
                        + OWN_METHOD);
        children(node).forEach(KeySyntax::checkCalls);
    }

    /** Follows the nodes that {@link KeyExpression} evaluates part by part. */
    private static void checkSeen(SpelNode node) {
        if (hasParts(node) || node instanceof CompoundExpression || node instanceof MethodReference) {
            parts(node).forEach(KeySyntax::checkSeen);
        } else if (node.getChildCount() > 0) {
            checkUnseen(node, node);
        }
    }

    /** SpEL evaluates the whole at once, so it may make no text. What only picks or counts puts none into the key. */
    private static void checkUnseen(SpelNode node, SpelNode whole) {
        Assert.isTrue(
                !(node instanceof OpPlus) && !name(node).equals("toString"),
                () -> "its key makes text inside " + whole.toStringAST() + ", where a null cannot be seen."
                        + " To keep the keys' spelling, " + OWN_METHOD);
        if (!(node instanceof Operator || node instanceof Indexer || node instanceof Selection)) {
            parts(node).forEach(child -> checkUnseen(child, whole));
        }
        if (whole instanceof Projection && node != whole) {
            Assert.isTrue(
                    !(node instanceof Projection || node instanceof Selection),
                    () -> "its key makes a list inside " + whole.toStringAST() + ", where its order cannot be seen."
                            + " To keep the keys' spelling, " + OWN_METHOD);
        }
    }

    private static void checkTypes(SpelNode node, Map<String, Class<?>> variables) {
        if (hasParts(node)) {
            parts(node).forEach(part -> checkTypes(part, variables));
        } else {
            PlainParts.checkDeclared(declaredType(node, variables));
        }
    }

    /** Returns Object for all but a parameter, the getters that follow one, and a map that is written out. */
    private static Class<?> declaredType(SpelNode node, Map<String, Class<?>> variables) {
        if (node instanceof VariableReference) {
            return variables.getOrDefault(node.toStringAST(), Object.class);
        }
        if (!(node instanceof CompoundExpression)) {
            return node instanceof InlineMap ? LinkedHashMap.class : Object.class;
        }
        Class<?> type = declaredType(node.getChild(0), variables);
        for (SpelNode step : children(node).subList(1, node.getChildCount())) {
            Method getter = step instanceof PropertyOrFieldReference
                    ? ReflectionUtils.findMethod(type, "get" + StringUtils.capitalize(name(step)))
                    : null;
            if (getter == null && step.getChildCount() == 0) {
                getter = ReflectionUtils.findMethod(type, name(step));
            }
            type = getter == null ? Object.class : getter.getReturnType();
        }
        return type;
    }

    private static boolean hasParts(SpelNode node) {
        return node instanceof InlineList || node instanceof OpPlus || node instanceof Ternary || node instanceof Elvis;
    }

    /** The children but for a condition, which asks about a null and puts none into the key. */
    private static List<SpelNode> parts(SpelNode node) {
        return children(node).subList(node instanceof Ternary ? 1 : 0, node.getChildCount());
    }

    static List<SpelNode> children(SpelNode node) {
        return IntStream.range(0, node.getChildCount()).mapToObj(node::getChild).toList();
    }

    /** The name of a method or a property, and otherwise the empty text. */
    static String name(SpelNode node) {
        if (node instanceof MethodReference method) {
            return method.getName();
        }
        return node instanceof PropertyOrFieldReference property ? property.getName() : "";
    }
}
