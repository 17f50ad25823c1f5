package example.entities;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
class ShopOrder {
    @Id
    String number;

    long refunded;
}
