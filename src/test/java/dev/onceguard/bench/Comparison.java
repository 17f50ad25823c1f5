package dev.onceguard.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/** Interleaves rounds of several loads, and prints each as a ratio to the first load of the same round. */
final class Comparison {
    private static final int ROUNDS = Integer.getInteger("rounds", 5);
    private static final int WARM_ROUNDS = Integer.getInteger("warm", 6);
    static final int SECONDS_EACH = Integer.getInteger("seconds", 2);

    private final Map<String, Supplier<Wrk>> loads = new LinkedHashMap<>();

    private final int warmRounds;

    Comparison() {
        this(1);
    }

    Comparison(int warmUpFactor) {
        warmRounds = WARM_ROUNDS * warmUpFactor;
    }

    Comparison add(String name, Supplier<Wrk> load) {
        loads.put(name, load);
        return this;
    }

    static boolean measuring;

    private boolean warm;

    void print() {
        List<String> names = List.copyOf(loads.keySet());
        List<Map<String, Wrk>> rounds = new ArrayList<>();
        for (int round = warm ? -1 : -Math.max(1, warmRounds); round < ROUNDS; round++) {
            List<String> order = new ArrayList<>(names);
            Collections.rotate(order, round);
            Map<String, Wrk> results = new HashMap<>();
            // Under a full load the JIT compiler's thread gets too little of the cores to finish in minutes.
            Wrk.mostConnections = round < -1 ? 2 : Integer.MAX_VALUE;
            measuring = round >= 0;
            order.forEach(name -> results.put(name, loads.get(name).get()));
            if (round >= 0) {
                rounds.add(results);
            }
        }
        warm = true;
        measuring = false;
        for (String name : names) {
            double[] ratios = sorted(
                    rounds,
                    round -> round.get(name).perSecond()
                            / round.get(names.get(0)).perSecond());
            System.out.printf(
                    Locale.ROOT,
                    "  %-14s %.2fx (%.2f to %.2f) %7.0f/s  p50 %6.2f ms  p99 %6.2f ms%n",
                    name,
                    median(ratios),
                    ratios[0],
                    ratios[ratios.length - 1],
                    median(sorted(rounds, round -> round.get(name).perSecond())),
                    median(sorted(rounds, round -> round.get(name).p50Millis())),
                    median(sorted(rounds, round -> round.get(name).p99Millis())));
        }
    }

    static <T> double[] sorted(List<T> samples, ToDoubleFunction<T> value) {
        return samples.stream().mapToDouble(value).sorted().toArray();
    }

    static double median(double[] sorted) {
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
