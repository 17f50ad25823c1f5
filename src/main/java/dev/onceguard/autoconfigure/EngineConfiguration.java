package dev.onceguard.autoconfigure;

import dev.onceguard.CallerResolver;
import dev.onceguard.DoubtResolver;
import dev.onceguard.Steps;
import dev.onceguard.TokenGenerator;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.engine.Engine;
import dev.onceguard.engine.Guard;
import dev.onceguard.engine.Inquiries;
import dev.onceguard.engine.OrderlyShutdown;
import dev.onceguard.method.CallSenders;
import dev.onceguard.method.DefaultSteps;
import dev.onceguard.method.GuardInterceptor;
import dev.onceguard.method.MethodRegistry;
import dev.onceguard.method.Tenants;
import dev.onceguard.method.finishing.Carried;
import dev.onceguard.method.finishing.EndListeners;
import dev.onceguard.method.finishing.FinishingMethods;
import dev.onceguard.method.finishing.Resumables;
import dev.onceguard.method.json.JsonValues;
import dev.onceguard.observe.GuardObservations;
import dev.onceguard.record.Sender;
import dev.onceguard.run.BusinessTypes;
import dev.onceguard.run.GuardEvents;
import dev.onceguard.run.HandedCaller;
import dev.onceguard.run.KnownTypes;
import dev.onceguard.run.MemoryTransactions;
import dev.onceguard.run.PlainTransactions;
import dev.onceguard.run.Transactions;
import dev.onceguard.steps.Finisher;
import dev.onceguard.store.Store;
import dev.onceguard.transaction.CommitListener;
import dev.onceguard.transaction.SpringTransactions;
import dev.onceguard.transaction.TemplateTransactions;
import dev.onceguard.web.CarriedRequest;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Builds the engine, and makes beans of its ways in. */
@Configuration(proxyBeanMethods = false)
class EngineConfiguration {
    @Bean
    BufferBudget onceguardBufferBudget(OnceguardProperties properties) {
        return new BufferBudget(properties.limits().bufferBytes());
    }

    @Bean
    GuardEvents onceguardEvents(
            ObjectProvider<ObservationRegistry> registries, ObjectProvider<ObservationHandler<?>> handlers) {
        return new GuardEvents(new GuardObservations(registries, handlers));
    }

    /** Spring's transactions, where the application has them. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.transaction.TransactionExecutionListener")
    static class WithTransactions {
        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static BeanPostProcessor onceguardCommitListener() {
            return CommitListener.installer();
        }

        @Bean
        Transactions onceguardTransactions(Store store, GuardEvents events, BeanFactory beans) {
            return new SpringTransactions(store, events, beans);
        }
    }

    /** For an application without Spring's transactions. */
    @Bean
    @ConditionalOnMissingBean
    Transactions onceguardNoTransactions(Store store) {
        return store.endsWithProcess() ? new MemoryTransactions() : new Transactions() {};
    }

    /** The transactions of unguarded steps, which are needed whether the guard is on or off. */
    static PlainTransactions plainTransactions(ConfigurableListableBeanFactory beans) {
        return ClassUtils.isPresent(
                        "org.springframework.transaction.PlatformTransactionManager", beans.getBeanClassLoader())
                ? new TemplateTransactions(beans)
                : Callable::call;
    }

    @Bean
    Engine onceguardEngine(
            ApplicationContext context,
            Store store,
            OnceguardProperties properties,
            GuardEvents events,
            BufferBudget budget,
            JsonValues json,
            Transactions transactions,
            ConfigurableListableBeanFactory beans,
            ObjectProvider<DoubtResolver> resolvers) {
        Engine engine = new Engine(
                store,
                properties.settings(sender(context)),
                new Engine.Surroundings(
                        events,
                        budget,
                        json,
                        transactions,
                        plainTransactions(beans),
                        SingletonSupplier.of(() -> resolvers.orderedStream().toList()),
                        new EndListeners(context, beans)));
        properties.businessTypes().forEach(engine.types::add);
        return engine;
    }

    /**
     * The part of a sender that keeps two applications on one store apart. Whoever sets the key prefix, even to its default, has
     * said who shares records.
     */
    private static Sender sender(ApplicationContext context) {
        Binder properties = Binder.get(context.getEnvironment());
        if (properties.bind("onceguard.key-prefix", String.class).isBound()) {
            return Sender.NONE;
        }
        String name = properties.bind("spring.application.name", String.class).orElse("");
        return Sender.NONE.with(
                Sender.Part.APPLICATION, name == null || name.isBlank() ? mainClass(context) : List.of(name));
    }

    /** The class with {@code @SpringBootApplication}, which is the same under any launcher, in a WAR and in a test. */
    private static List<String> mainClass(ApplicationContext context) {
        return Stream.of(context.getBeanDefinitionNames())
                .filter(bean -> context.findAnnotationOnBean(bean, EnableAutoConfiguration.class, false) != null)
                .map(bean -> context.getType(bean, false))
                .filter(Objects::nonNull)
                .map(type -> ClassUtils.getUserClass(type).getName())
                .limit(1)
                .toList();
    }

    @Bean
    Guard onceguardGuard(Engine engine) {
        return engine.guard;
    }

    @Bean
    KnownTypes onceguardKnownTypes(Engine engine) {
        return engine.known;
    }

    @Bean
    BusinessTypes onceguardBusinessTypes(Engine engine) {
        return engine.types;
    }

    @Bean
    Inquiries onceguardInquiries(Engine engine) {
        return engine.inquiries;
    }

    @Bean
    TokenGenerator onceguardTokenGenerator(Engine engine, CallerResolver callers) {
        return engine.tokensFor(HandedCaller.before(callers));
    }

    @Bean
    Steps onceguardSteps(Engine engine, JsonValues json) {
        return new DefaultSteps(engine.steps, json);
    }

    @Bean
    OrderlyShutdown onceguardShutdown(Engine engine) {
        return new OrderlyShutdown(engine);
    }

    @Bean
    Resumables onceguardResumables(JsonValues json, CallSenders senders, ConfigurableListableBeanFactory beans) {
        List<Carried> carried = new ArrayList<>(Carried.ofACall(senders, json, beans.getBeanClassLoader()));
        // It comes last: an EntityManager opens with the request, and may need the tenant by then.
        if (Stream.of("jakarta.servlet.Servlet", "org.springframework.web.context.request.ServletRequestAttributes")
                .allMatch(name -> ClassUtils.isPresent(name, Carried.class.getClassLoader()))) {
            carried.add(new CarriedRequest(beans));
        }
        return new Resumables(json, carried);
    }

    @Bean
    FinishingMethods onceguardFinishingMethods(
            ConfigurableListableBeanFactory beans,
            MethodRegistry methods,
            GuardInterceptor interceptor,
            Resumables resumables,
            JsonValues json,
            Engine engine,
            Tenants tenants) {
        return new FinishingMethods(beans, methods, interceptor, resumables, json, engine, tenants);
    }

    @Bean
    Finisher onceguardFinisher(Engine engine) {
        return engine.finisher;
    }

    /** Runners may prepare what the work needs, so it waits for them. */
    @Bean
    ApplicationListener<ApplicationReadyEvent> onceguardFinisherStart(Finisher finisher) {
        return ready -> finisher.begin();
    }
}
