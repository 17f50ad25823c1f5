package dev.onceguard.method.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonBackReference;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIdentityInfo;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonManagedReference;
import com.fasterxml.jackson.annotation.ObjectIdGenerators;
import dev.onceguard.IdempotencyException;
import dev.onceguard.IdempotencyGuard;
import dev.onceguard.Operation;
import dev.onceguard.RefusalCode;
import dev.onceguard.budget.BufferBudget;
import dev.onceguard.method.json.PlainMapping.Fractions;
import dev.onceguard.store.Answer;
import dev.onceguard.testing.App;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Date;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.support.PropertiesLoaderUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@ExtendWith(OutputCaptureExtension.class)
class ReplayedValueTest {
    record Slot(Object value) {}

    record Secret(Object value) {}

    record Typed(
            long id,
            double rate,
            BigDecimal amount,
            OffsetDateTime at,
            Optional<String> note,
            Set<UUID> tags,
            Map<Long, List<Instant>> times) {}

    record Marked(String id, @JsonIgnore String password) {}

    record Tags(Set<String> tags) {}

    record Rows(List<String> rows) {}

    record Bag(Collection<String> items) {}

    record Ranks(Map<String, Integer> ranks) {}

    record Sorted(SortedMap<String, Integer> ranks) {}

    record Line(Map<String, Object> extras) {}

    record Invoice(List<Line> lines) {}

    record Dated(Date at) {}

    record Formatted(
            @JsonFormat(pattern = "yyyy-MM-dd HH:mm:ss") Date at) {}

    @SuppressWarnings({"ArrayRecordComponent", "NonApiType"})
    record Holder(List<Entity> entities, HashSet<Child> children, int[] counts) {}

    record Copied(Set<String> tags) {
        Copied {
            tags = Set.copyOf(tags);
        }
    }

    record SortedRows(List<String> rows) {
        SortedRows {
            rows = rows.stream().sorted().toList();
        }
    }

    static class Entity {
        public int id = 1;
        long balance;

        @Override
        public boolean equals(Object other) {
            return other instanceof Entity entity && entity.id == id;
        }

        @Override
        public int hashCode() {
            return id;
        }
    }

    @JsonIdentityInfo(generator = ObjectIdGenerators.IntSequenceGenerator.class)
    static class Ring {
        public Ring next;
    }

    @SuppressWarnings("serial")
    static class Page<T> extends ArrayList<T> {
        long total;
    }

    static class Swapped {
        public final String from;
        public final String to;

        @JsonCreator
        Swapped(String to, String from) {
            this.from = to;
            this.to = from;
        }
    }

    static class Parent {
        public int[] counts = {1};
        transient Object cache = new Object();

        @JsonManagedReference
        public Set<Child> children = Set.of();
    }

    static class Child {
        public String name = UUID.randomUUID().toString();

        @JsonBackReference
        public Parent parent;
    }

    static class Subclass extends Parent {}

    static class NoGetters {
        final UUID id = UUID.randomUUID();
    }

    @EnableAutoConfiguration
    static class Plain {}

    private static App app;

    @BeforeAll
    static void start() {
        app = App.start(Plain.class, "onceguard.store=memory", "spring.main.web-application-type=none");
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    /** Empty if the repeat is refused. */
    private static <T> Optional<T> repeat(Class<T> type, T value) {
        IdempotencyGuard guard = app.bean(IdempotencyGuard.class);
        Operation operation = Operation.of("value", UUID.randomUUID());
        assertThat(guard.run(operation, type, attempt -> value).value()).isSameAs(value);
        try {
            return Optional.of(guard.run(operation, type, attempt -> {
                        throw new AssertionError("It ran twice");
                    })
                    .value());
        } catch (IdempotencyException e) {
            assertThat(e.code()).isEqualTo(RefusalCode.DUPLICATE);
            return Optional.empty();
        }
    }

    @Test
    void aGeneratedResultIsEqualOrRefusedAndATypedOneIsEqual() {
        Random random = new Random(7);
        int replayed = 0;
        for (int i = 0; i < 500; i++) {
            Typed typed = typed(random);
            assertThat(repeat(Typed.class, typed)).contains(typed);
            Slot slot = new Slot(any(random, 3));
            Optional<Slot> again = repeat(Slot.class, slot);
            assertThat(again.orElse(slot)).isEqualTo(slot);
            replayed += again.isPresent() ? 1 : 0;
        }
        assertThat(replayed).isBetween(50, 450);
    }

    private static Typed typed(Random random) {
        Instant time = Instant.ofEpochSecond(random.nextInt(), random.nextInt(1_000_000_000));
        return new Typed(
                random.nextLong(),
                Double.longBitsToDouble(random.nextLong()),
                BigDecimal.valueOf(random.nextInt(1000) * 10L, random.nextInt(9) - 3),
                time.atOffset(ZoneOffset.ofHours(random.nextInt(25) - 12)),
                random.nextBoolean() ? Optional.empty() : Optional.of("注" + random.nextInt()),
                Set.of(new UUID(1, random.nextLong()), new UUID(2, random.nextLong())),
                Map.of(random.nextLong(), List.of(time)));
    }

    private static Object any(Random random, int depth) {
        return switch (random.nextInt(depth == 0 ? 9 : 14)) {
            case 0 -> random.nextInt();
            case 1 -> (long) random.nextInt();
            case 2 -> random.nextLong();
            case 3 -> random.nextDouble();
            case 4 -> BigDecimal.valueOf(random.nextInt(100), random.nextInt(3));
            case 5 -> "s" + random.nextInt();
            case 6 -> Date.from(Instant.ofEpochMilli(random.nextInt()));
            case 7 -> Instant.ofEpochSecond(random.nextInt()).atZone(ZoneId.of("Europe/Paris"));
            case 8 -> random.nextBoolean();
            case 9 -> List.of(any(random, depth - 1), any(random, depth - 1));
            case 10 -> Map.of(random.nextBoolean() ? "k" : 1, any(random, depth - 1));
            case 11 -> Set.of(any(random, depth - 1));
            case 12 -> Optional.of(any(random, depth - 1));
            default -> new Slot(any(random, depth - 1));
        };
    }

    @Test
    void aResultThatWouldComeBackChangedIsRefused() {
        assertThat(repeat(Slot.class, new Slot(Map.of("n", 42L)))).isEmpty();
        assertThat(repeat(Swapped.class, new Swapped("a", "b"))).isEmpty();
        assertThat(repeat(Parent.class, new Subclass())).isEmpty();
        assertThat(repeat(NoGetters.class, new NoGetters())).isEmpty();
    }

    @Test
    void markedFieldsAndClassesWithoutEqualsAreReplayed() {
        assertThat(repeat(Marked.class, new Marked("a", "b"))).contains(new Marked("a", null));
        Parent parent = new Parent();
        parent.children = Set.copyOf(Stream.generate(Child::new).limit(3).toList());
        parent.children.forEach(child -> child.parent = parent);
        assertThat(repeat(Parent.class, parent)).isPresent();
    }

    @Test
    void theLogNamesTheTypeOnceAndNoData(CapturedOutput log) {
        repeat(Secret.class, new Secret(Set.of("hunter2")));
        repeat(Secret.class, new Secret(Set.of("hunter2")));
        assertThat(log.getAll()).containsOnlyOnce("Secret does not come back").doesNotContain("hunter2");
    }

    @Test
    void anAnswerThatWasStoredUncheckedIsComparedMemberByMember() {
        JsonValues json = app.bean(JsonValues.class);
        assertThatThrownBy(
                        () -> json.replay(new Answer("J{\"from\":\"a\",\"to\":\"b\"}".getBytes(UTF_8)), Swapped.class))
                .isInstanceOf(IdempotencyException.class);
        assertThat(json.replay(new Answer("J{\"tags\":[\"b\",\"a\"]}".getBytes(UTF_8)), Tags.class))
                .isEqualTo(new Tags(Set.of("a", "b")));
    }

    @Test
    void onlyAnUnorderedSetExplainsAnotherOrderOfWhatWasStored() {
        JsonValues json = app.bean(JsonValues.class);
        for (String tags : List.of("[\"a\",\"b\"]", "[\"b\",\"a\"]")) {
            assertThat(json.replay(new Answer(("J{\"tags\":" + tags + "}").getBytes(UTF_8)), Copied.class))
                    .isEqualTo(new Copied(Set.of("a", "b")));
        }
        assertThatThrownBy(() -> json.replay(new Answer("J{\"rows\":[\"b\",\"a\"]}".getBytes(UTF_8)), SortedRows.class))
                .isInstanceOf(IdempotencyException.class);
    }

    @Test
    void aPromisedOrderComesBackOrIsRefused() {
        List<String> order = List.of("z", "b", "a");
        assertThat(repeat(Tags.class, new Tags(new LinkedHashSet<>(order)))
                        .orElseThrow()
                        .tags())
                .containsExactlyElementsOf(order);
        SortedMap<String, Integer> backwards = new TreeMap<>(Comparator.reverseOrder());
        order.forEach(name -> backwards.put(name, 1));
        for (Map<String, Integer> ranks :
                List.of(backwards, new LinkedHashMap<>(backwards), Collections.unmodifiableMap(backwards))) {
            assertThat(repeat(Ranks.class, new Ranks(ranks))
                            .orElseThrow()
                            .ranks()
                            .keySet())
                    .containsExactlyElementsOf(order);
        }
        assertThat(repeat(Sorted.class, new Sorted(backwards)))
                .as("JSON has no comparator")
                .isEmpty();
        assertThat(repeat(Sorted.class, new Sorted(new TreeMap<>(Map.of("a", 1, "b", 2)))))
                .isPresent();
    }

    @Test
    void bothJacksonsReadASetInItsOrderAndFractionsAsTold() throws IOException {
        for (JsonMapping json : List.of(new Jackson3Mapping(), new OldJacksonMapping())) {
            byte[] tags = "{\"tags\":[\"z\",\"b\",\"a\"]}".getBytes(UTF_8);
            assertThat(json.write(json.read(tags, 0, Tags.class, Fractions.BIG_DECIMAL)))
                    .isEqualTo(tags);
            byte[] slot = "{\"value\":1.50}".getBytes(UTF_8);
            assertThat(json.read(slot, 0, Slot.class, Fractions.DOUBLE)).isEqualTo(new Slot(1.5));
            assertThat(json.read(slot, 0, Slot.class, Fractions.BIG_DECIMAL))
                    .isEqualTo(new Slot(new BigDecimal("1.50")));
        }
    }

    @Test
    void aListWithFieldsOfItsOwnIsRefused() {
        Page<String> page = new Page<>();
        page.add("x");
        page.total = 99;
        assertThat(repeat(Rows.class, new Rows(page))).isEmpty();
        assertThat(repeat(Page.class, page)).isEmpty();
        assertThat(repeat(Rows.class, new Rows(new ArrayList<>(page)))).contains(new Rows(List.of("x")));
    }

    @Test
    void aContainerComesBackAsOneOfItsKind() {
        for (Collection<String> items : List.of(List.of("z", "b"), new TreeMap<>(Map.of(1, "z", 2, "b")).values())) {
            assertThat(repeat(Bag.class, new Bag(items)).orElseThrow().items()).containsExactly("z", "b");
        }
        assertThat(repeat(Bag.class, new Bag(Set.of("z")))).isEmpty();
        assertThat(repeat(Slot.class, new Slot(Set.of("z")))).isEmpty();
        assertThat(repeat(Slot.class, new Slot(new ArrayDeque<>(List.of("z"))))).isEmpty();
    }

    @Test
    void anEqualsThatLooksOnlyAtAnIdIsNotBelieved() {
        Entity entity = new Entity();
        Holder holder = new Holder(List.of(entity), new HashSet<>(), new int[0]);
        assertThat(repeat(Holder.class, holder)).isPresent();
        entity.balance = 5;
        assertThat(repeat(Holder.class, holder)).isEmpty();
    }

    @Test
    void aRecordMayHoldArraysAndAHashSetOfBeansWithoutEquals() {
        HashSet<Child> children =
                new HashSet<>(Stream.generate(Child::new).limit(50).toList());
        Holder first = new Holder(List.of(), children, new int[] {1, 2});
        assertThat(repeat(Holder.class, first).orElseThrow())
                .usingRecursiveComparison()
                .isEqualTo(first);
    }

    @Test
    void aCycleThatJsonCarriesIsReplayed() {
        Ring ring = new Ring();
        ring.next = new Ring();
        ring.next.next = ring;
        Ring again = repeat(Ring.class, ring).orElseThrow();
        assertThat(again.next.next).isSameAs(again).isNotSameAs(again.next);
    }

    @Test
    void anUntypedFractionComesBackAsItWas() {
        for (Object fraction : List.of(1.5, new BigDecimal("1.5"))) {
            Line line = new Line(Map.of("rate", fraction));
            assertThat(repeat(Line.class, line)).contains(line);
        }
        JsonNode node = new JsonMapper().readTree("{\"rate\":1.5}");
        assertThat(repeat(JsonNode.class, node)).contains(node);
        assertThat(repeat(Line.class, new Line(Map.of("rate", 1.5, "amount", new BigDecimal("2.5")))))
                .as("one answer has one reading")
                .isEmpty();
    }

    @Test
    void aDateThatLosesItsMillisecondsOrItsClassIsRefused() {
        Instant second = Instant.ofEpochSecond(1_700_000_000);
        Instant later = second.plusMillis(123);
        assertThat(repeat(Formatted.class, new Formatted(Date.from(later)))).isEmpty();
        assertThat(repeat(Formatted.class, new Formatted(Date.from(second)))).isPresent();
        assertThat(repeat(Dated.class, new Dated(Timestamp.from(later)))).isEmpty();
        assertThat(repeat(Dated.class, new Dated(Date.from(later)))).isPresent();
    }

    @Test
    void theLogNamesTheFieldAndNoKeyOfAMap(CapturedOutput log) {
        repeat(Invoice.class, new Invoice(List.of(new Line(Map.of("hunter2", 42L)))));
        assertThat(log.getAll()).contains("at result.lines[].extras[],").doesNotContain("hunter2");
    }

    /** The samples are a stored format, and never change. */
    @Test
    void theStoredAnswerSaysHowItsFractionsAreRead() throws IOException {
        JsonValues json = app.bean(JsonValues.class);
        Properties samples =
                PropertiesLoaderUtils.loadProperties(new ClassPathResource("format-1/fractions.properties"));
        Map.of("double", new Slot(1.5), "big-decimal", new Slot(new BigDecimal("1.5")))
                .forEach((name, value) -> {
                    Answer stored = new Answer(HexFormat.of().parseHex(samples.getProperty(name)));
                    assertThat(json.replay(stored, Slot.class)).isEqualTo(value);
                    try (BufferBudget.Account account = json.openAccount()) {
                        assertThat(json.keep(value, Slot.class, account)).isEqualTo(stored);
                    }
                });
    }
}
