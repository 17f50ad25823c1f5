package example.checkout;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** A monthly payment, and the last month for which its card was tried. */
@Entity
class Subscription {
    @Id
    String id = "";

    String card = "";
    String billed = "";
    boolean paid;
}
