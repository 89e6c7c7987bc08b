# The Collector that runs beside `klogtrace follow` and writes to Kafka, in place of otel-collector.yaml.
# It needs the contrib distribution, and is tested with 0.165.0. docs/guides/watch-many-clusters.md explains the route.
# klogtrace saves its progress once spans are acknowledged, so this holds none: it answers when Kafka has.
receivers:
  otlp:
    # Kafka takes about 1 MB in a message. Refused here, klogtrace halves the request; refused there, it would wait.
    protocols:
      http:
        endpoint: ${env:OTLP_HTTP_ADDRESS:-127.0.0.1:4318}
        max_request_body_size: 900000
      grpc:
        endpoint: ${env:OTLP_GRPC_ADDRESS:-127.0.0.1:4317}
        max_recv_msg_size_mib: 1

# No batch processor: it would acknowledge spans that are only in memory.
processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: ${env:MEMORY_LIMIT_MIB:-200}

exporters:
  kafka:
    brokers: ${env:KAFKA_BROKERS:-kafka:9092}
    traces:
      topic: ${env:KAFKA_TOPIC:-klogtrace-spans}
    producer:
      # Every replica that is in sync. By default only the leader has a message when it is acknowledged.
      required_acks: -1
      # Room for gRPC's 1 MiB, the least that its limit can be. Kafka's own limit applies after compression.
      max_message_bytes: 1100000
      compression: zstd
    # A queue would acknowledge spans before Kafka has seen them, and drop those that Kafka refuses.
    sending_queue:
      enabled: false
    # klogtrace retries. It waits 10 s for an answer, and after that would report a timeout in place of the cause.
    retry_on_failure:
      enabled: false
    timeout: 8s

extensions:
  health_check:
    endpoint: ${env:HEALTH_ADDRESS:-127.0.0.1:13133}

service:
  extensions: [health_check]
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [kafka]
  telemetry:
    logs:
      # Each try that fails is logged, and would bring 3 KB of stack.
      disable_stacktrace: true
    metrics:
      # At `basic` it serves the spans that Kafka took, and those of each try that failed.
      level: ${env:METRICS_LEVEL:-none}
      readers:
        - pull:
            exporter:
              prometheus:
                host: ${env:METRICS_HOST:-127.0.0.1}
                port: ${env:METRICS_PORT:-8888}
