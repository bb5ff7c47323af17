schemaVersion: 1
timing:
  nodeMonitorPeriod: 5s
  nodeMonitorGracePeriod: 40s
  defaultToleration: 5m
  slack: 1500ms
