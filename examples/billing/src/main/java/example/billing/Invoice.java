package example.billing;

import jakarta.persistence.Column;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

@Entity
public class Invoice {
    @Id
    @GeneratedValue
    private @Nullable Long id;

    @Column(unique = true, nullable = false)
    private String number = "";

    private long total;
    private long paid;

    /** Lazy: a loaded invoice reads these only when its answer is rendered. */
    @ElementCollection
    private List<String> items = new ArrayList<>();

    protected Invoice() {}

    Invoice(String number, long total, List<String> items) {
        this.number = number;
        this.total = total;
        this.items = new ArrayList<>(items);
    }

    public @Nullable Long getId() {
        return id;
    }

    public String getNumber() {
        return number;
    }

    public long getTotal() {
        return total;
    }

    public long getPaid() {
        return paid;
    }

    public List<String> getItems() {
        return items;
    }
}
