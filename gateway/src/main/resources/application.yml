server:
  port: 8084
  # Whether headers are too large is for the backend to say.
  max-http-request-header-size: 64KB
  # On a cloud platform Boot would believe anyone's X-Forwarded-For, and take that for the peer's address.
  forward-headers-strategy: none
  netty:
    max-initial-line-length: ${onceguard.url-size}

onceguard:
  url-size: 16KB
  caller:
    claims: iss, sub

spring:
  application:
    name: onceguard-gateway
  web:
    resources:
      # Every path is the backend's.
      add-mappings: false
  data:
    redis:
      repositories:
        enabled: false
  cloud:
    gateway:
      server:
        webflux:
          httpclient:
            connect-timeout: 5000
            # An answer that cannot be read leaves its run in doubt.
            max-header-size: 64KB
            pool:
              # A backend that closes an idle connection as a request is written looks like one that crashed. Under load a
              # connection is reused at once, and otherwise a new one costs little.
              max-idle-time: 50ms
              leasing-strategy: lifo

management:
  server:
    port: 8085
    address: 127.0.0.1
  endpoints:
    web:
      exposure:
        include: health, metrics, prometheus, onceguard
  health:
    redis:
      # The guard's own indicator covers whichever store is in use.
      enabled: false

logging:
  level:
    # It warns at each start of an annotation in Spring Cloud Gateway.
    org.hibernate.validator: error
