package dev.onceguard;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
    private static final JavaClasses SOURCE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.onceguard");

    @ParameterizedTest(name = "{0} imports none of {1}")
    @CsvSource({
        "dev.onceguard, store core method web observe autoconfigure service",
        "dev.onceguard.store.., core method web observe autoconfigure service",
        "dev.onceguard.core.., method web observe autoconfigure service",
        "dev.onceguard.method.., web observe autoconfigure service",
        "dev.onceguard.web.., observe autoconfigure service",
        "dev.onceguard.observe.., web autoconfigure service",
        "dev.onceguard.autoconfigure.., service",
        "dev.onceguard.service.., store core method web observe autoconfigure"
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
                        "dev.onceguard", "dev.onceguard.store..", "dev.onceguard.core..", "dev.onceguard.method..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("jakarta.servlet..", "org.springframework.web..", "org.springframework.http..")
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
