package example.billing;

import dev.onceguard.Idempotent;
import java.util.List;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Exactly once with JPA: the rows and the stored answer commit in one transaction, or neither does. */
@RestController
class InvoiceController {
    record NewInvoice(String number, long total, List<String> items) {}

    record Payment(long amount) {}

    private final Invoices invoices;

    InvoiceController(Invoices invoices) {
        this.invoices = invoices;
    }

    /** A handler's own {@code @Transactional} joins the guard's transaction. */
    @Idempotent(value = "issue_invoice", transactional = true)
    @Transactional
    @PostMapping("/invoices")
    @ResponseStatus(HttpStatus.CREATED)
    Invoice issue(@RequestBody NewInvoice request) {
        return invoices.save(new Invoice(request.number(), request.total(), request.items()));
    }

    /** It needs none: the guard opens the transaction, and an exception rolls it back and frees the key. */
    @Idempotent(value = "pay_invoice", transactional = true)
    @PostMapping("/invoices/{number}/payments")
    Invoice pay(@PathVariable String number, @RequestBody Payment payment) {
        if (payment.amount() <= 0) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "The amount must be above zero.");
        }
        // Writing first locks the row, so two payments cannot both pass the check.
        invoices.addPayment(number, payment.amount());
        Invoice invoice =
                invoices.findByNumber(number).orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
        if (invoice.getPaid() > invoice.getTotal()) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "That is more than is owed.");
        }
        return invoice;
    }

    /** The guard flushes when the handler returns, so a violation arrives as the handler's own exception. */
    @ExceptionHandler(DataIntegrityViolationException.class)
    ProblemDetail violation() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, "The invoice needs a number of its own.");
    }
}
