package dev.onceguard.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;

import dev.onceguard.FailureClassifier;
import dev.onceguard.Idempotent;
import dev.onceguard.method.MethodRegistry;
import dev.onceguard.web.RefusalRenderer;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.AliasFor;
import org.springframework.http.ResponseEntity;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** The recipe in docs/recipes.md, on stand-ins with the shape of RuoYi's classes. */
@WebMvcTest(properties = "spring.config.name=none")
@ContextConfiguration(
        classes = {RuoYiRecipeTest.Users.class, RuoYiRecipeTest.Errors.class, RuoYiRecipeTest.Recipe.class})
class RuoYiRecipeTest {
    @Autowired
    MockMvc mvc;

    private String send(String path) throws Exception {
        MockHttpServletResponse response = mvc.perform(post(path)).andReturn().getResponse();
        assertThat(response.getStatus()).isEqualTo(200);
        return response.getContentAsString(UTF_8);
    }

    @Test
    void aRepeatGetsCode500AndTheMessage() throws Exception {
        assertThat(send("/save?outcome=saved")).contains("\"code\":200");
        assertThat(send("/save?outcome=saved")).contains("\"code\":500", "请勿重复提交");
    }

    @ParameterizedTest
    @ValueSource(strings = {"returned", "thrown"})
    void aFailureCanBeSentAgainAtOnce(String how) throws Exception {
        assertThat(send("/save?outcome=" + how)).contains("\"code\":500", how);
        assertThat(send("/save?outcome=" + how)).contains("\"code\":500", how);
    }

    @Test
    void aBareNumberIsMilliseconds(@Autowired MethodRegistry methods) {
        assertThat(methods.of(Users.class).get(0).policy().retention()).isEqualTo(Duration.ofSeconds(60));
    }

    @Target(ElementType.METHOD)
    @Retention(RetentionPolicy.RUNTIME)
    @Idempotent("repeat_submit")
    @interface RepeatSubmit {
        @AliasFor(annotation = Idempotent.class, attribute = "debounce")
        String interval() default "5000";

        @AliasFor(annotation = Idempotent.class, attribute = "message")
        String message() default "请勿重复提交";
    }

    static class Recipe {
        @Bean
        FailureClassifier failedResults() {
            return (type, returned) -> returned instanceof AjaxResult result
                    && !Integer.valueOf(200).equals(result.get("code"));
        }

        @Bean
        RefusalRenderer refusalsAsResults() {
            return (refusal, problem, request) -> ResponseEntity.ok(AjaxResult.error(problem.getDetail()));
        }
    }

    static class AjaxResult extends HashMap<String, Object> {
        private static final long serialVersionUID = 1L;

        static AjaxResult of(int code, String message) {
            AjaxResult result = new AjaxResult();
            result.putAll(Map.of("code", code, "msg", message));
            return result;
        }

        static AjaxResult error(String message) {
            return of(500, message);
        }
    }

    @RestControllerAdvice
    static class Errors {
        @ExceptionHandler
        AjaxResult any(RuntimeException e) {
            return AjaxResult.error(e.getMessage());
        }
    }

    @RestController
    static class Users {
        @RepeatSubmit(interval = "60000")
        @PostMapping("/save")
        public AjaxResult save(@RequestParam String outcome) {
            return switch (outcome) {
                case "thrown" -> throw new IllegalStateException(outcome);
                case "returned" -> AjaxResult.error(outcome);
                default -> AjaxResult.of(200, outcome);
            };
        }
    }
}
