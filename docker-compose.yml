# Settings go in a file named .env beside this one. docs/operations.md lists them.
name: leastwise

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    LEASTWISE_URL: ${LEASTWISE_URL:-http://localhost:${LEASTWISE_PORT:-8000}}
    DATABASE_URL: postgres://leastwise@postgres:5432/leastwise
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?write POSTGRES_PASSWORD= and a long random password in .env}
    REDIS_URL: redis://redis:6379/0
  volumes:
    - data:/data # the generated secret key

services:
  # With the scheduler, and a Celery worker that takes no bulk work, so a regrade never holds up marking.
  web:
    <<: *app
    command: leastwise serve --background --host 0.0.0.0 --port ${LEASTWISE_PORT:-8000} --workers ${WEB_WORKERS:-2}
    ports:
      - 127.0.0.1:${LEASTWISE_PORT:-8000}:${LEASTWISE_PORT:-8000} # for the TLS proxy on this machine
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:${LEASTWISE_PORT:-8000}/healthz')"]
      interval: 10s
      start_period: 2m

  # For more throughput: docker compose up --detach --scale worker=4
  worker:
    <<: *app
    command: leastwise worker
    cpu_shares: 128 # when the cores are full, students' requests come first
    depends_on:
      web: # which has then migrated the database
        condition: service_healthy
      redis:
        condition: service_healthy
    healthcheck:
      test: ["CMD", "leastwise", "status"]
      interval: 1m
      start_period: 30s

  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256mb
    # Its log would otherwise quote the rows and statements that fail, answers included.
    command: postgres -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: leastwise
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres-18:/var/lib/postgresql
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "leastwise"]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:8
    restart: unless-stopped
    # It holds only reminders of jobs that are in the database.
    command: ["redis-server", "--save", ""]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s

volumes:
  data:
  postgres-18: # named for the major version, whose files no other version can open
