cluster: shop
providers:
  - {name: racks, catalog: catalog}
regionLabels:
  west: {stowage.dev/round-trip-ms: 65}
bootstrap: {kind: k3s, server: "https://k3s.example.com:6443", tokenFile: join-token, version: v1.33.4+k3s1}
http: {connectTimeout: 2s, attemptTimeout: 10s, maxAttempts: 3, requestsPerSecond: 5, burst: 10, allowPlainHttp: false}
