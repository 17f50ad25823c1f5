package dev.onceguard.service.lab;

import dev.onceguard.service.Gate;
import java.util.List;

/** A gate that can clear up after a race. */
interface Strategy extends Gate {
    void forget(List<String> tokens);
}
