# Two servers, one PostgreSQL for the data and one for the head. On one machine this shows the shape, and no more:
# whoever controls Docker controls all three. Put DATA_PASSWORD and HEAD_PASSWORD in deploy/.env, then:
#
#   docker compose run --rm one init --encrypt
#   docker compose run --rm one principal add app --role ingest
#   docker compose up -d
name: memvouch

x-server: &server
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    MEMVOUCH_DB: postgres://memvouch:${DATA_PASSWORD:?set it to letters and digits}@data/memvouch
    MEMVOUCH_HEAD: postgres://head:${HEAD_PASSWORD:?set it to other letters and digits}@head/head
  volumes:
    - keys:/memvouch/trust
  depends_on:
    data: {condition: service_healthy}
    head: {condition: service_healthy}
  cap_drop: [ALL]
  restart: unless-stopped

x-postgres: &postgres
  image: postgres:15
  healthcheck:
    test: [CMD, pg_isready, --host, 127.0.0.1]
    interval: 2s
    retries: 30
  restart: unless-stopped

services:
  one:
    <<: *server
    ports: ["127.0.0.1:7411:7411"]
  two:
    <<: *server
    ports: ["127.0.0.1:7412:7411"]
  data:
    <<: *postgres
    environment:
      POSTGRES_USER: memvouch
      POSTGRES_PASSWORD: ${DATA_PASSWORD}
    volumes: ["data:/var/lib/postgresql/data"]
  head:
    <<: *postgres
    environment:
      POSTGRES_USER: head
      POSTGRES_PASSWORD: ${HEAD_PASSWORD}
    volumes: ["head:/var/lib/postgresql/data"]

volumes:
  keys:
  data:
  head:
