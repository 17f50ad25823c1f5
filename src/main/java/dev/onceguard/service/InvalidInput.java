package dev.onceguard.service;

import static java.util.Objects.requireNonNull;

import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ResponseEntity;
import org.springframework.validation.FieldError;
import org.springframework.validation.method.ParameterValidationResult;
import org.springframework.web.bind.MethodArgumentNotValidException;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.method.annotation.HandlerMethodValidationException;
import org.springframework.web.servlet.mvc.method.annotation.ResponseEntityExceptionHandler;

/** Names the field or parameter that failed validation, which Spring's own problem leaves out. */
@RestControllerAdvice
class InvalidInput extends ResponseEntityExceptionHandler {
    @Override
    protected ResponseEntity<Object> handleMethodArgumentNotValid(
            MethodArgumentNotValidException e, HttpHeaders headers, HttpStatusCode status, WebRequest request) {
        FieldError error = requireNonNull(e.getFieldError());
        return ResponseEntity.badRequest()
                .body(Parameters.invalid(error.getField(), String.valueOf(error.getDefaultMessage()))
                        .getBody());
    }

    @Override
    protected ResponseEntity<Object> handleHandlerMethodValidationException(
            HandlerMethodValidationException e, HttpHeaders headers, HttpStatusCode status, WebRequest request) {
        ParameterValidationResult result = e.getParameterValidationResults().get(0);
        return ResponseEntity.badRequest()
                .body(Parameters.invalid(
                                String.valueOf(result.getMethodParameter().getParameterName()),
                                String.valueOf(
                                        result.getResolvableErrors().get(0).getDefaultMessage()))
                        .getBody());
    }
}
