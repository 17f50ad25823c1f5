package dev.onceguard;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.name;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.onceguard.engine.Engine;
import dev.onceguard.run.Run;
import dev.onceguard.store.Store;
import java.lang.reflect.Field;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.DirectFieldAccessor;

class ArchitectureTest {
    private static final JavaClasses SOURCE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.onceguard");

    @ParameterizedTest(name = "{0} imports none of {1}")
    @CsvSource({
        "dev.onceguard, spi client store record budget run steps engine transaction method http web webflux observe kafka autoconfigure service",
        "dev.onceguard.spi, client store record budget run steps engine transaction method http web webflux observe kafka autoconfigure service",
        "dev.onceguard.store.., client record budget run steps engine transaction method http web webflux observe kafka autoconfigure service",
        "dev.onceguard.record, record.legacy",
        "dev.onceguard.record.., client budget run steps engine transaction method http web webflux observe kafka autoconfigure service",
        "dev.onceguard.budget, client run steps engine transaction method http web webflux observe kafka autoconfigure service",
        "dev.onceguard.run, client steps engine transaction method http web webflux observe kafka autoconfigure service",
        "dev.onceguard.steps, client engine transaction method http web webflux observe kafka autoconfigure service",
        "dev.onceguard.engine, client transaction method http web webflux observe kafka autoconfigure service",
        "dev.onceguard.client, store record steps engine method http web webflux observe autoconfigure service",
        "dev.onceguard.transaction, steps engine method http web webflux observe autoconfigure service",
        "dev.onceguard.method.., http web webflux observe autoconfigure service",
        "dev.onceguard.http.., web webflux observe autoconfigure service",
        "dev.onceguard.web.., webflux observe autoconfigure service",
        "dev.onceguard.webflux.., web observe autoconfigure service",
        "dev.onceguard.webflux, webflux.gateway",
        "dev.onceguard.observe.., http web webflux autoconfigure service",
        "dev.onceguard.kafka, method http web webflux observe autoconfigure service",
        "dev.onceguard.autoconfigure.., service",
        "dev.onceguard.service.., store record budget run steps engine transaction method http web webflux observe autoconfigure"
    })
    void importsRunOneWay(String from, String forbidden) {
        String[] packages = Stream.of(forbidden.split(" "))
                .map(name -> "dev.onceguard." + name + "..")
                .toArray(String[]::new);
        noClasses()
                .that()
                .resideInAPackage(from)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(packages)
                .check(SOURCE);
    }

    @Test
    void nothingBelowWebKnowsOfHttp() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "dev.onceguard",
                        "dev.onceguard.store..",
                        "dev.onceguard.record..",
                        "dev.onceguard.run",
                        "dev.onceguard.steps",
                        "dev.onceguard.engine",
                        "dev.onceguard.method..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("jakarta.servlet..", "org.springframework.web..", "org.springframework.http..")
                .check(SOURCE);
    }

    @ParameterizedTest(name = "{0} knows nothing of {1}")
    @CsvSource({
        "dev.onceguard.http, jakarta.servlet.. org.springframework.web.. reactor..",
        "dev.onceguard.client, jakarta.. reactor.. tools.jackson.databind.. com.fasterxml..",
        "dev.onceguard.run, org.springframework.transaction..",
        "dev.onceguard.steps, org.springframework.transaction..",
        "dev.onceguard.engine, org.springframework.transaction.."
    })
    void aPackageIsFreeOfAFramework(String from, String frameworks) {
        noClasses()
                .that()
                .resideInAPackage(from)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(frameworks.split(" "))
                .check(SOURCE);
    }

    @Test
    void onlyTheConstructorOfTheEngineKnowsTheReadersOfEarlierFormats() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.onceguard.record.legacy")
                .and()
                .doNotBelongToAnyOf(Engine.class)
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.onceguard.record.legacy")
                .check(SOURCE);
    }

    @Test
    void onlyOnePackageNeedsKafka() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.onceguard.kafka")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework.kafka..", "org.apache.kafka..")
                .check(SOURCE);
    }

    @Test
    void everyStoreCallReturnsAStage() {
        assertThat(Store.class.getDeclaredMethods())
                .filteredOn(method -> !Set.of("close", "endsWithProcess").contains(method.getName()))
                .isNotEmpty()
                .allMatch(method -> method.getReturnType() == CompletableFuture.class);
    }

    @Test
    void onlyARunDecidesAVerdict() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(Run.class)
                .should()
                .callMethodWhere(target(name("of")).and(target(owner(name("dev.onceguard.run.Verdict")))))
                .check(SOURCE);
    }

    /** The others read the application's own values and their classes, to compare or check them. */
    @Test
    void springsPrivateFieldsAreReadInOnePlace() {
        noClasses()
                .that()
                .haveNameNotMatching(
                        ".*\\.(PrivateField|ArgumentDigest|Fields|SetOrder|PlainParts|PlainData|SameValue|JsonValues)(\\$.*)?")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Field.class, DirectFieldAccessor.class)
                .check(SOURCE);
    }

    /**
     * Callbacks cannot tie an exception from another thread to a commit, nor tell Spring Session's from the work's, nor see that
     * the work's own thread runs a task of a parallel stream.
     */
    @Test
    void stackTracesAreReadOnlyWhereNoCallbackTells() {
        noClasses()
                .that()
                .haveNameNotMatching(".*\\.(CommitListener|UnseenCommits|StepGuard)(\\$.*)?")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(StackTraceElement.class, StackWalker.class)
                .check(SOURCE);
    }

    @Test
    void everyPackageIsNullMarked() {
        classes()
                .should()
                .resideInAnyPackage(SOURCE.stream()
                        .filter(type -> type.isAnnotatedWith(NullMarked.class))
                        .map(JavaClass::getPackageName)
                        .toArray(String[]::new))
                .check(SOURCE);
    }
}
