duration: 2h
sampleEvery: 1h
seed: 7
podStartup: 5s
cloud: {bootDelay: 50s, bootJitter: 10s, terminationDelay: 20s, listingDelay: 5s, callDelay: 2s, hidden: {memory: 1Mi}}
provisioner:
  batchIdle: 2s
  batchMax: 8s
  consolidationInterval: 10m
  registrationTimeout: 10m
  evictionCharge: 0.0003
  minSavingPercent: 3
events:
  - {at: 5m, stockOut: {instanceType: small, region: east, zone: east-a, capacityType: spot, for: 10m}}
  - {at: 10m, scale: {workload: default/web, replicas: 8}}
  - {at: 15m, arrive: {workload: web, pods: 2, for: 10m}}
  - {at: 20m, price: {labels: {kubernetes.io/arch: amd64}, percent: 120}}
  - {at: 25m, interrupt: {machines: 1, notice: 2m}}
  - {at: 30m, zoneOutage: {zone: east-b, for: 5m}}
  - {at: 40m, regionOutage: {region: west, for: 5m}}
  - {at: 50m, faults: {throttled: 0.1, lostReply: 0.1, outOfCapacity: 0.1, neverBoots: 0.1, lostWrite: 0.1}}
  - {at: 55m, faults: {}}
  - {at: 1h, crash: {for: 30s}}
