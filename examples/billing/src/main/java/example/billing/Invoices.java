package example.billing;

import java.util.Optional;
import org.springframework.data.jpa.repository.Modifying;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.repository.CrudRepository;

interface Invoices extends CrudRepository<Invoice, Long> {
    Optional<Invoice> findByNumber(String number);

    @Modifying
    @Query("update Invoice set paid = paid + :amount where number = :number")
    void addPayment(String number, long amount);
}
