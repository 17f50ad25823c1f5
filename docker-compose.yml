services:
  onceguard:
    build: .
    ports:
      - "127.0.0.1:8083:8083"
    environment:
      SPRING_DATA_REDIS_HOST: redis
    # Longer than the 30 s for which shutdown waits for running work.
    stop_grace_period: 40s
    depends_on:
      redis:
        condition: service_healthy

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
