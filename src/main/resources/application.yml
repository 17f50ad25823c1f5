server:
  port: 8083
spring:
  application:
    name: onceguard
  main:
    banner-mode: "off"
  data:
    redis:
      client-type: jedis
      repositories:
        enabled: false
  mvc:
    problemdetails:
      enabled: true
onceguard:
  business-types: create_order, pay_order
