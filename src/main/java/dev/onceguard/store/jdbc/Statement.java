package dev.onceguard.store.jdbc;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** A statement with its values, among which a {@link java.sql.JDBCType} stands for a null. */
record Statement(String text, List<?> values) {
    Statement and(Statement more) {
        List<Object> all = new ArrayList<>(values);
        all.addAll(more.values);
        return new Statement(text + more.text, all);
    }

    /** A statement that names the values of a {@link Write}. */
    record Template(String text, List<Write.Value> names) {
        static final Pattern NAME = Pattern.compile(":([A-Z_]+)");

        static Template of(String named) {
            return new Template(
                    NAME.matcher(named).replaceAll("?"),
                    NAME.matcher(named)
                            .results()
                            .map(name -> Write.Value.valueOf(name.group(1)))
                            .toList());
        }

        Statement of(Write write) {
            List<Object> values = new ArrayList<>(names.size());
            names.forEach(name -> values.add(write.get(name)));
            return new Statement(text, values);
        }
    }
}
