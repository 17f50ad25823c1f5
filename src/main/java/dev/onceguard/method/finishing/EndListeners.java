package dev.onceguard.method.finishing;

import dev.onceguard.OperationEnded;
import java.util.function.Consumer;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.extern.apachecommons.CommonsLog;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.PayloadApplicationEvent;
import org.springframework.context.event.SimpleApplicationEventMulticaster;
import org.springframework.context.support.AbstractApplicationContext;

/** Calls each listener on this thread, whatever the others throw. The context's own multicaster promises neither. */
@CommonsLog
@RequiredArgsConstructor
public final class EndListeners implements Consumer<OperationEnded> {
    private final ApplicationContext context;
    private final ConfigurableListableBeanFactory beans;

    @Override
    public void accept(OperationEnded event) {
        SimpleApplicationEventMulticaster listeners = new SimpleApplicationEventMulticaster(beans);
        listeners.setErrorHandler(
                failure -> log.error("A listener failed on " + event + ", and is not called again", failure));
        ((AbstractApplicationContext) context).getApplicationListeners().forEach(listeners::addApplicationListener);
        Stream.of(beans.getBeanNamesForType(ApplicationListener.class, true, false))
                .forEach(listeners::addApplicationListenerBean);
        listeners.multicastEvent(new PayloadApplicationEvent<>(context, event));
    }
}
