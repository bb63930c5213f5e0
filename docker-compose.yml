# Kafka, Redis, two workers, a Bluesky feed and the dashboard. See docs/operations/deployment.md.
name: streamproc

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # rotates, unlike the default

x-streamproc: &streamproc
  <<: *service
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  depends_on:
    kafka: { condition: service_healthy }
    redis: { condition: service_healthy }
  environment:
    STREAMPROC_KAFKA: kafka:19092
    STREAMPROC_REDIS: redis://redis:6379
    STREAMPROC_TERM: ${STREAMPROC_TERM:-apple,jaguar,python}
    STREAMPROC_TOKEN: ${STREAMPROC_TOKEN:?set it to a secret of 16 or more characters}
    STREAMPROC_HOST: 0.0.0.0
    STREAMPROC_PORT: "8080"

x-healthcheck: &healthcheck
  test:
    - CMD
    - python
    - -c
    - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8080/healthz", timeout=5)
  interval: 15s
  start_period: 60s

services:
  kafka:
    <<: *service
    image: apache/kafka:4.1.1
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      CLUSTER_ID: c3RyZWFtcHJvYy1rYWZrYQ
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://0.0.0.0:19092,OUTSIDE://0.0.0.0:9092,CONTROLLER://kafka:19093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:19093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "3"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_NUM_PARTITIONS: "3"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]
      interval: 30s
      timeout: 20s
      start_period: 90s

  redis:
    <<: *service
    image: redis:8
    command: [redis-server, --appendonly, "yes", --maxmemory, 1gb, --maxmemory-policy, noeviction]
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s

  worker:
    <<: *streamproc
    command: [run]
    healthcheck: *healthcheck
    deploy:
      replicas: 2

  feed:
    <<: *streamproc
    command: [ingest, bluesky]

  dashboard:
    <<: *streamproc
    command: [dashboard, --state, /home/streamproc/state]
    volumes: ["archive:/home/streamproc/state"]
    ports: ["127.0.0.1:8080:8080"]
    healthcheck: *healthcheck
    depends_on:
      worker: { condition: service_healthy }

volumes:
  archive:
  kafka:
  redis:
