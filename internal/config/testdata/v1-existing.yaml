schemaVersion: 1
require: [node/sweep, drain/evict]
evictableDaemonSets:
  - logging/fluent-bit
powerOff: [/opt/bin/power, --rack, 7, "off"]
powerOn: [/opt/bin/power, --rack, 7, "on"]
