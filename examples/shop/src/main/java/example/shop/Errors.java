package example.shop;

import jakarta.validation.ConstraintViolationException;
import java.util.Map;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;

@RestControllerAdvice(annotations = RestController.class)
class Errors {
    @ExceptionHandler
    ResponseEntity<Map<String, String>> everything(Exception e) {
        int status = 500;
        if (e instanceof ErrorResponse known) {
            status = known.getStatusCode().value();
        } else if (e instanceof AccessDeniedException) {
            status = 403;
        } else if (e instanceof ConstraintViolationException || e instanceof HttpMessageNotReadableException) {
            status = 400;
        }
        return ResponseEntity.status(status).body(Map.of("error", e.getClass().getSimpleName()));
    }
}
