package dev.onceguard.method.key;

import static java.util.Objects.requireNonNull;

import dev.onceguard.method.json.Contents;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.SpelNodeImpl;

/** Marks the collections whose class misleads about their order. */
final class OrderWrapper extends NodeWrapper {
    OrderWrapper(SpelNodeImpl node) {
        super(node);
    }

    @Override
    public TypedValue getValueInternal(ExpressionState state) {
        Object source = state.getActiveContextObject().getValue();
        TypedValue result = node.getValueInternal(state);
        if (node instanceof InlineMap) {
            return new TypedValue(new WrittenMap((Map<?, ?>) requireNonNull(result.getValue())));
        }
        return result.getValue() instanceof List<?> list && Contents.orderCanVary(source)
                ? new TypedValue(new ChanceList(list))
                : result;
    }

    @SuppressWarnings("serial")
    private static final class WrittenMap extends LinkedHashMap<Object, Object> implements Contents.FixedOrder {
        WrittenMap(Map<?, ?> entries) {
            super(entries);
        }
    }

    @SuppressWarnings("serial")
    private static final class ChanceList extends ArrayList<Object> implements Contents.ChanceOrder {
        ChanceList(Collection<?> items) {
            super(items);
        }
    }
}
