package dev.onceguard.method;

import dev.onceguard.CallerResolver;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.method.key.KeyExpression;
import dev.onceguard.method.key.KeySyntax;
import dev.onceguard.method.key.ParameterNames;
import dev.onceguard.record.Submission;
import dev.onceguard.store.Digest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.context.expression.MethodBasedEvaluationContext;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.util.ClassUtils;

/** The {@code key} and {@code fingerprint} expressions of annotated methods. */
@RequiredArgsConstructor
public final class Expressions {
    private static final SpelExpressionParser PARSER = new SpelExpressionParser();
    private static final ParameterNameDiscoverer NAMES = new ParameterNames();

    private final Map<String, SpelExpression> parsed = new ConcurrentHashMap<>();
    private final BeanFactory beans;

    private final JsonValues json;

    void check(GuardedMethod method) {
        Map<String, Class<?>> variables =
                new HashMap<>(Map.of("#caller", String.class, "#this", Object.class, "#root", Object.class));
        String[] names = NAMES.getParameterNames(method.method());
        // The names of a suspend function's parameters leave its continuation out.
        for (int i = 0; i < (names == null ? method.method().getParameterCount() : names.length); i++) {
            for (String name : List.of("#p" + i, "#a" + i, "#" + (names == null ? "p" + i : names[i]))) {
                variables.put(name, method.method().getParameterTypes()[i]);
            }
        }
        for (String text :
                List.of(method.annotation().key(), method.annotation().fingerprint())) {
            try {
                if (!text.isEmpty()) {
                    check(method, parse(text).getAST(), variables.keySet(), true);
                }
            } catch (ParseException | IllegalArgumentException e) {
                throw GuardedMethod.misplaced(
                        method.method(), "\"" + text + "\" is no SpEL expression. Write one such as \"#event.id\"");
            }
        }
        if (method.hasKeyExpression()) {
            try {
                KeySyntax.check(parse(method.annotation().key()).getAST(), variables);
            } catch (IllegalArgumentException e) {
                throw GuardedMethod.misplaced(method.method(), e.getMessage());
            }
        }
        method.require(method.annotation().fingerprint().isEmpty() || json.isAvailable(), JsonValues.MISSING);
    }

    private void check(GuardedMethod method, SpelNode node, Set<String> variables, boolean leading) {
        String name = node.toStringAST();
        method.require(
                !(node instanceof VariableReference) || variables.contains(name),
                name + " names no parameter. Correct it, or compile with -parameters");
        method.require(
                !(node instanceof BeanReference) || beans.containsBean(name.replaceAll("[@']", "")),
                name + " names no bean. Correct it");
        method.require(
                !(leading && node instanceof PropertyOrFieldReference),
                name + " belongs to nothing. Write #" + name + " for a parameter");
        for (int i = 0; i < node.getChildCount(); i++) {
            check(method, node.getChild(i), variables, leading && (i == 0 || !(node instanceof CompoundExpression)));
        }
    }

    /**
     * Returns null if the key is missing.
     *
     * @param owner the caller whom the key belongs to, or empty
     * @param caller gives {@code #caller}
     */
    public @Nullable Submission submission(
            GuardedMethod method, @Nullable Object[] arguments, String owner, CallerResolver caller) {
        var context = new MethodBasedEvaluationContext(null, method.method(), arguments, NAMES) {
            @Override
            public @Nullable Object lookupVariable(String name) {
                Object value = super.lookupVariable(name);
                return value == null && name.equals("caller") ? caller.currentCaller() : value;
            }
        };
        context.setBeanResolver(new BeanFactoryResolver(beans));
        String key = KeyExpression.text(
                parse(method.annotation().key()).getAST(), context, ClassUtils.getQualifiedMethodName(method.method()));
        String fingerprint = method.annotation().fingerprint();
        return key == null
                ? null
                : Submission.ofKey(
                        method.policy().type(),
                        key,
                        owner,
                        fingerprint.isEmpty()
                                ? Digest.NONE
                                : json.digest(parse(fingerprint).getValue(context)));
    }

    private SpelExpression parse(String text) {
        return parsed.computeIfAbsent(text, PARSER::parseRaw);
    }
}
