package dev.onceguard.service.orders;

import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Size;

/** What a client orders. */
public record NewOrder(
        @NotBlank @Size(max = 200) @Pattern(regexp = "\\P{Cc}*", message = "must have no control characters")
        String item,

        @Min(1) @Max(1000) int quantity) {}
