package dev.onceguard.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.testing.App;

/** Two instances on one store. A has a link that tests can break, and no background. B is sound, and finishes what is due. */
final class Rig implements AutoCloseable {
    static final String PREFIX = "shop:";

    final Site site;
    final Link link = new Link();
    final App a;
    final App b;

    Rig(Site site) {
        this.site = site;
        String prefix = "onceguard.key-prefix=" + PREFIX;
        a = Instances.start(EngineApp.class, site, link, prefix, "onceguard.finishing.threads=0");
        b = Instances.start(EngineApp.class, site, null, prefix, "onceguard.finishing.threads=16");
        // Redis must know each script on each primary before a call is delayed, and a cold JVM could miss its first
        // lease.
        for (int i = 0; i < 20; i++) {
            for (String type : new String[] {"token", "checkout"}) {
                assertThat(order(type).at(a).outcome()).isEqualTo("200");
            }
        }
        Order order = order("checkout");
        assertThat(order.at(b).outcome()).isEqualTo("200");
        assertThat(order.state()).isEqualTo("done");
    }

    Order order(String type) {
        return new Order(type, b);
    }

    /** A's calls about that order. */
    Link.Line line(Order order) {
        return link.line(order.names());
    }

    /** How many rows hold an argument or a result of that order. */
    long copies(Order order) {
        return site.contents(PREFIX).stream()
                .filter(row -> row.contains(order.id))
                .count();
    }

    @Override
    public void close() {
        a.close();
        b.close();
        site.close();
    }
}
