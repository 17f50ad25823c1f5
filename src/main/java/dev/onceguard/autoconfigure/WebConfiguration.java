package dev.onceguard.autoconfigure;

import dev.onceguard.web.RefusalRenderer;
import dev.onceguard.web.RefusalResolver;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;

/** Wires Spring MVC, where the application has it. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
@ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
class WebConfiguration {
    @Bean
    RefusalResolver onceguardRefusalResolver(
            ObjectProvider<RefusalRenderer> renderers, ObjectProvider<RequestMappingHandlerAdapter> adapters) {
        return new RefusalResolver(renderers, adapters);
    }
}
