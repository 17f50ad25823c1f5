package dev.onceguard.method;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.onceguard.method.json.JsonDigest;
import dev.onceguard.store.Digest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.AllArgsConstructor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonDigestTest {
    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3})
    void respellingKeepsTheDigestAndChangingAValueChangesIt(long seed) {
        Random random = new Random(seed);
        for (int round = 0; round < 300; round++) {
            List<Leaf> leaves = new ArrayList<>();
            Object document = List.of(value(random, 4, leaves), value(random, 0, leaves));
            String json = spell(document, random);
            Digest digest = JsonDigest.of(json.getBytes(UTF_8));

            assertThat(JsonDigest.of(spell(document, random).getBytes(UTF_8)))
                    .as(json)
                    .isNotNull()
                    .isEqualTo(digest);
            leaves.get(random.nextInt(leaves.size())).text += "1";
            assertThat(JsonDigest.of(spell(document, random).getBytes(UTF_8)))
                    .as(json)
                    .isNotNull()
                    .isNotEqualTo(digest);
        }
    }

    @Test
    void structureCountsAsMuchAsValues() {
        assertThat(Stream.of(
                        "[[1],2]",
                        "[[1,2]]",
                        "[1,[2]]",
                        "[12]",
                        "[1,2]",
                        "{\"1\":2}",
                        "[\"1\",2]",
                        "{}",
                        "[]",
                        "null",
                        "\"null\"",
                        "{\"a\":{\"b\":1}}",
                        "{\"b\":{\"a\":1}}"))
                .extracting(json -> JsonDigest.of(json.getBytes(UTF_8)))
                .doesNotContainNull()
                .doesNotHaveDuplicates();
    }

    @AllArgsConstructor
    private static final class Leaf {
        final boolean number;
        String text;
    }

    private static Object value(Random random, int depth, List<Leaf> leaves) {
        int kind = random.nextInt(depth == 0 ? 2 : 5);
        if (kind < 2) {
            leaves.add(new Leaf(kind == 0, kind == 0 ? random.nextLong() + ".5" : text(random)));
            return leaves.get(leaves.size() - 1);
        }
        List<Object> children = Stream.generate(() -> value(random, depth - 1, leaves))
                .limit(random.nextInt(5))
                .toList();
        return kind == 2
                ? children
                : IntStream.range(0, children.size())
                        .boxed()
                        .collect(Collectors.toMap(i -> text(random) + i, children::get));
    }

    private static String text(Random random) {
        return random.ints(random.nextInt(5), 0, 8)
                .mapToObj(i -> "aB \"\\/é订".substring(i, i + 1))
                .collect(Collectors.joining());
    }

    private static String spell(Object value, Random random) {
        String space = List.of("", " ", "\r\n\t").get(random.nextInt(3));
        if (value instanceof Leaf leaf) {
            return space + (leaf.number ? leaf.text : quote(leaf.text, random));
        }
        if (value instanceof List<?> list) {
            return list.stream().map(item -> spell(item, random)).collect(Collectors.joining(space + ",", "[", "]"));
        }
        List<String> members = new ArrayList<>();
        ((Map<?, ?>) value)
                .forEach((name, member) ->
                        members.add(quote((String) name, random) + space + ":" + spell(member, random)));
        Collections.shuffle(members, random);
        return "{" + String.join(",", members) + space + "}";
    }

    private static String quote(String text, Random random) {
        return text.chars()
                .mapToObj(c ->
                        c == '"' || c == '\\' || random.nextBoolean() ? "\\u%04x".formatted(c) : Character.toString(c))
                .collect(Collectors.joining("", "\"", "\""));
    }
}
