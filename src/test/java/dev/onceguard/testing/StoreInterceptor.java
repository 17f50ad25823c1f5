package dev.onceguard.testing;

import dev.onceguard.store.Slot;
import dev.onceguard.store.Store;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** A bean that puts a test between the guard and its store. The interceptor's {@code proceed} calls the real one. */
public record StoreInterceptor(MethodInterceptor interceptor) implements BeanPostProcessor {
    /** What a swap is for in plain work: claim, renew, complete or release. Any other call goes by its method's name. */
    public static String purpose(MethodInvocation call) {
        if (!call.getMethod().getName().equals("swap")) {
            return call.getMethod().getName();
        }
        Slot seen = (Slot) call.getArguments()[1];
        if (!(call.getArguments()[2] instanceof Slot.Row next)) {
            return seen instanceof Slot.Row ? "release" : "swap";
        }
        if (next.kind() == Slot.Kind.RUNNING) {
            return seen instanceof Slot.Row row && row.owner().equals(next.owner()) ? "renew" : "claim";
        }
        return next.kind() == Slot.Kind.FINAL ? "complete" : "swap";
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof Store)) {
            return bean;
        }
        ProxyFactory proxy = new ProxyFactory(bean);
        proxy.addAdvice(interceptor);
        return proxy.getProxy();
    }
}
