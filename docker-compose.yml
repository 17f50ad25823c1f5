services:
  onceguard:
    build: .
    # The image listens on every interface of its container, with no login. So the other containers here can use every route and
    # read the keys of runs in doubt, and without the 127.0.0.1 below so could the host's network.
    ports:
      - "127.0.0.1:8083:8083"
    environment:
      SPRING_DATA_REDIS_HOST: redis
      SPRING_DATASOURCE_URL: jdbc:postgresql://postgres/onceguard
      SPRING_DATASOURCE_USERNAME: onceguard
      SPRING_DATASOURCE_PASSWORD: ${POSTGRES_PASSWORD:-local-only}
    # Longer than the 30 s for which shutdown waits for running work.
    stop_grace_period: 40s
    depends_on:
      redis:
        condition: service_healthy
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: onceguard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-local-only}
    volumes:
      - postgres-data:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "onceguard"]
      interval: 2s
      timeout: 2s
      retries: 15

  redis:
    image: redis:8
    command: ["redis-server", "--appendonly", "yes", "--appendfsync", "always", "--maxmemory-policy", "noeviction"]
    ports:
      - "127.0.0.1:6379:6379"
    volumes:
      - redis-data:/data
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 2s
      timeout: 2s
      retries: 15

volumes:
  redis-data:
  postgres-data:
