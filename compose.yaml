# A broker, the consumer and a trickle of sample reviews. Nothing outlives `docker compose down`.
name: reviewlens

x-kafka-tool: &kafka-tool
  image: &kafka-image apache/kafka:4.4.0
  init: true
  entrypoint: [bash, -euo, pipefail, -c]

x-after-topics: &after-topics
  depends_on:
    topics: {condition: service_completed_successfully}

services:
  kafka:
    image: *kafka-image
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INNER://:19092,QUORUM://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INNER://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INNER:PLAINTEXT,QUORUM:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INNER
      KAFKA_CONTROLLER_LISTENER_NAMES: QUORUM
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --list
      interval: 10s
      retries: 12

  topics:
    <<: *kafka-tool
    depends_on:
      kafka: {condition: service_healthy}
    command:
      - |
        for topic in reviews.new reviews.enriched reviews.dead-letter; do
          /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 \
            --create --if-not-exists --partitions 3 --topic "$$topic"
        done

  reviewlens:
    <<: *after-topics
    build: {context: ., target: cpu}
    ports: ["127.0.0.1:8080:8080"]
    environment:
      REVIEWLENS_BOOTSTRAP_SERVERS: kafka:19092
      REVIEWLENS_HTTP_PORT: 8080
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    stop_grace_period: 30s

  traffic:
    <<: [*kafka-tool, *after-topics]
    volumes: ["./app/demo/reviews.jsonl:/reviews.jsonl:ro"]
    command:
      - |
        while cat /reviews.jsonl; do sleep 10; done |
          /opt/kafka/bin/kafka-console-producer.sh --bootstrap-server kafka:19092 \
            --topic reviews.new

  events:
    <<: [*kafka-tool, *after-topics]
    command:
      - |
        /opt/kafka/bin/kafka-console-consumer.sh --bootstrap-server kafka:19092 \
          --topic reviews.enriched --from-beginning
