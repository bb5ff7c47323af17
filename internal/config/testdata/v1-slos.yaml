schemaVersion: 1
timing:
  taintInterval: 10s
slos:
  scheduling: {p50: 250ms, p99: 1s}
  replacement:
    max: 1m30s
