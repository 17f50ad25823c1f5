server:
  port: 8083
  # The service has no login, and shows the keys of runs in doubt.
  address: 127.0.0.1
spring:
  application:
    name: onceguard
  main:
    banner-mode: "off"
  data:
    redis:
      client-type: jedis
      jedis:
        pool:
          # For the lab's strategies. The guard has a socket of its own.
          max-wait: 2s
      repositories:
        enabled: false
  sql:
    init:
      mode: always
      schema-locations: classpath:dev/onceguard/service/schema.sql
  jackson:
    deserialization:
      accept-float-as-int: false
springdoc:
  default-produces-media-type: application/json
  api-docs:
    enabled: true
  swagger-ui:
    enabled: true
    try-it-out-enabled: true
logging:
  level:
    # Tomcat would log a malformed query, and with it a token.
    org.apache.tomcat.util.http.Parameters: warn
    org.apache.coyote.http11.Http11Processor: warn
onceguard:
  status-path: /status
payments:
  provider-url: http://127.0.0.1:${local.server.port}/stand-in-provider
  timeout: 2s
management:
  endpoints:
    web:
      exposure:
        include: health, metrics, onceguard
  endpoint:
    health:
      show-details: always
