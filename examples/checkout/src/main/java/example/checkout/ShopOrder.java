package example.checkout;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** An order that is paid. Amounts are in cents. */
@Entity
class ShopOrder {
    @Id
    String number = "";

    String customer = "";
    String item = "";
    String payment = "";
    long amount;
    long refunded;
}
