# The Collector that reads every cluster's spans from Kafka and passes them to the backend.
# It needs the contrib distribution, and is tested with 0.165.0. docs/guides/watch-many-clusters.md explains the route.
# The topic is its only queue, so it needs no disk.
receivers:
  kafka:
    brokers: ${env:KAFKA_BROKERS:-kafka:9092}
    traces:
      topics: ["${env:KAFKA_TOPIC:-klogtrace-spans}"]
    group_id: ${env:KAFKA_GROUP:-klogtrace}
    # By default, a new group skips what was written before it first ran.
    initial_offset: earliest
    message_marking:
      # By default, a message counts as read before the backend has it.
      after: true
      # A message that the backend refuses outright stops its partition, unless this lets it be dropped.
      on_permanent_error: ${env:SKIP_REFUSED:-false}

# No batch processor and no sending queue: either would report spans as delivered while they are only in memory.
exporters:
  otlp_http:
    endpoint: ${env:BACKEND_ENDPOINT:-http://jaeger:4318}
    sending_queue:
      enabled: false
    retry_on_failure:
      initial_interval: 1s
      max_interval: 10s
      max_elapsed_time: 0

extensions:
  health_check:
    endpoint: ${env:HEALTH_ADDRESS:-127.0.0.1:13133}

service:
  extensions: [health_check]
  pipelines:
    traces:
      receivers: [kafka]
      exporters: [otlp_http]
  telemetry:
    metrics:
      # At `basic` it serves the spans that the backend took and refused.
      level: ${env:METRICS_LEVEL:-none}
      readers:
        - pull:
            exporter:
              prometheus:
                host: ${env:METRICS_HOST:-127.0.0.1}
                port: ${env:METRICS_PORT:-8888}
