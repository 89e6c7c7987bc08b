# Tempo 3 in one process, which needs no Kafka. Untested: it follows Tempo's documentation, and 2.x needs other keys.
# It is set so that a search finds spans up to ten years old. docs/guides/view-traces.md explains each setting.
server:
  http_listen_port: 3200

distributor:
  receivers:
    otlp:
      protocols:
        http:
          endpoint: 0.0.0.0:4318

live_store:
  max_block_duration: 30s
  wal:
    ingestion_time_range_slack: 87600h

query_frontend:
  search:
    max_duration: 87600h

storage:
  trace:
    backend: local
    blocklist_poll: 15s
    local:
      path: /var/tempo/blocks
    wal:
      path: /var/tempo/wal

overrides:
  defaults:
    compaction:
      block_retention: 87600h
