FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /build
COPY .mvn .mvn
COPY pom.xml lombok.config ./
COPY src/main src/main
COPY clients/js/index.js clients/js/
RUN mvn -B -Dmaven.test.skip package

FROM eclipse-temurin:17-jre
COPY --from=build /build/target/onceguard-*-exec.jar /app/onceguard.jar
USER nobody
# A published port does not reach the container's loopback. The service has no login, so whoever reaches this port can use every
# route and read the keys of runs in doubt. Publish it with -p 127.0.0.1:8083:8083.
ENV SERVER_ADDRESS=0.0.0.0
EXPOSE 8083
ENTRYPOINT ["java", "-jar", "/app/onceguard.jar"]
