package example.admin;

import dev.onceguard.Idempotent;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/** The application's old repeat-submit annotation, now made of ours, so that no controller changes. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
@Idempotent(value = "repeat_submit", message = "不允许重复提交，请稍候再试")
@interface RepeatSubmit {
    @AliasFor(annotation = Idempotent.class, attribute = "debounce")
    String interval() default "5s";
}
