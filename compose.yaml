name: stilltrue

x-role: &role
  build: .
  init: true
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    STILLTRUE_DATABASE_URL: postgresql://stilltrue:${POSTGRES_PASSWORD:?copy .env.example to .env and set it}@postgres/stilltrue
    STILLTRUE_REDIS_URL: redis://:${REDIS_PASSWORD:?copy .env.example to .env and set it}@redis:6379/0
    STILLTRUE_FLOWER_URL: ${STILLTRUE_FLOWER_URL:-http://127.0.0.1:${FLOWER_PORT:-5555}}
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-check: &check
  interval: 10s
  timeout: 5s
  retries: 5
  start_period: 30s

services:
  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    command:
      - postgres
      - --jit=off
      - --max_connections=200
      - --shared_buffers=512MB
      - --work_mem=16MB
      - --maintenance_work_mem=256MB
      - --random_page_cost=1.1
      # A failed statement and an error's detail would copy tenants' text into the log.
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    shm_size: 512mb
    environment:
      POSTGRES_USER: stilltrue
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?copy .env.example to .env and set it}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale-provider=builtin --builtin-locale=C.UTF-8
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      <<: *check
      # Over TCP: the server that sets up a new volume listens only on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=stilltrue]

  redis:
    image: redis:8
    restart: unless-stopped
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?copy .env.example to .env and set it}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?copy .env.example to .env and set it}
    volumes:
      - redis:/data
    healthcheck:
      <<: *check
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  migrate:
    <<: *role
    command: [migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *role
    command: [serve, api, --host, 0.0.0.0]
    ports:
      - ${API_ADDRESS:-127.0.0.1:8477}:8477
    healthcheck:
      <<: *check
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8477/readyz")

  # More of them: docker compose up --detach --scale worker=4
  worker:
    <<: *role
    command: [serve, worker]
    stop_grace_period: 60s
    healthcheck:
      <<: *check
      interval: 60s
      timeout: 20s
      test:
        - CMD-SHELL
        - celery --app stilltrue_workers.app inspect ping --timeout 5 --destination "worker@$$(hostname)"

  beat:
    <<: *role
    command: [serve, beat]
    # A fixed name makes Compose refuse to scale it: two would double every tick.
    container_name: ${COMPOSE_PROJECT_NAME}-beat

  flower:
    <<: *role
    command: [serve, flower, --host, 0.0.0.0]
    # Flower reads every FLOWER_* variable, and needs none of the secrets in .env.
    env_file: []
    environment:
      STILLTRUE_REDIS_URL: redis://:${REDIS_PASSWORD:?copy .env.example to .env and set it}@redis:6379/0
      FLOWER_BASIC_AUTH: operator:${FLOWER_PASSWORD:?copy .env.example to .env and set it}
    ports:
      - 127.0.0.1:${FLOWER_PORT:-5555}:5555
    healthcheck:
      <<: *check
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:5555/healthcheck")

volumes:
  postgres:
  redis:
