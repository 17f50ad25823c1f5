package dev.onceguard.method.key;

import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.expression.spel.ast.ValueRef;

/** Stands in for a node of a {@link KeyExpression}, to see its value as SpEL evaluates it. */
abstract class NodeWrapper extends SpelNodeImpl {
    final SpelNodeImpl node;

    NodeWrapper(SpelNodeImpl node) {
        super(node.getStartPosition(), node.getEndPosition());
        this.node = node;
    }

    @Override
    protected ValueRef getValueRef(ExpressionState state) {
        return new ValueRef.TypedValueHolderValueRef(getValueInternal(state), this);
    }

    @Override
    public String toStringAST() {
        return node.toStringAST();
    }
}
