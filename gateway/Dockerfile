# Build it from the repository's root: docker build -f gateway/Dockerfile .
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /build
COPY .mvn .mvn
COPY pom.xml lombok.config ./
COPY src src
COPY gateway gateway
RUN mvn -B -DskipTests install && mvn -B -f gateway -DskipTests package

FROM eclipse-temurin:17-jre
COPY --from=build /build/gateway/target/onceguard-gateway-*.jar /tmp/gateway.jar
# A class-data archive shortens start-up. It fits only the JVM that made it, so it is trained here.
RUN java -Djarmode=tools -jar /tmp/gateway.jar extract --destination /app \
 && java -XX:ArchiveClassesAtExit=/app/gateway.jsa -Dspring.context.exit=onRefresh -jar /app/gateway.jar \
      --onceguard.upstream=http://localhost --onceguard.store=memory
USER nobody
EXPOSE 8084
ENTRYPOINT ["java", "-XX:SharedArchiveFile=/app/gateway.jsa", "-XX:+UseSerialGC", "-jar", "/app/gateway.jar"]
