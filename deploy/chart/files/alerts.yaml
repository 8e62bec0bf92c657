# Prometheus reads this file as it is. docs/monitoring.md describes the metrics.
groups:
  - name: stowage
    rules:
      - alert: StowageHasNoLeader
        expr: absent(stowage_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No replica leads, so nothing is bought and no interruption is handled."}
      - alert: StowagePodsWait
        expr: max(stowage_pending_pods) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "There have been pending pods for 30 minutes. Their Events say why."}
      - alert: StowagePoolNotReady
        expr: min by (pool) (stowage_pool_ready) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The pool {{ $labels.pool }} is not ready. Its conditions say why."}
      - alert: StowagePoolNearLimit
        expr: max by (pool, resource) (stowage_pool_usage / (stowage_pool_limit > 0)) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The pool {{ $labels.pool }} has used over 90% of its limit on {{ $labels.resource }}."}
      - alert: StowageDisruptionPaused
        expr: max(stowage_disruption_paused) == 1
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "The Settings or a fault have paused disruption for an hour."}
      - alert: StowageCannotRead
        expr: max by (kind) (stowage_unreadable_objects) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "An object of the kind {{ $labels.kind }} cannot be read. Its Event says why."}
      - alert: StowageCannotWatch
        expr: max by (api, resource) (stowage_watch_failing) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The watch of {{ $labels.resource }} fails. Run stowage doctor."}
      - alert: StowageCatalogIsOld
        expr: max(stowage_catalog_age_seconds) > 1800
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Offerings have not been listed for 30 minutes. Run stowage doctor."}
      - alert: StowageProvidersFileRefused
        expr: min(stowage_providers_file_valid) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The changed providers file is refused, and the old one serves. The log says why."}
      - alert: StowageCloudFails
        expr: sum(increase(stowage_events_total{reason="CloudError"}[15m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations: {summary: "Calls to the cloud keep failing. The log says why."}
      - alert: StowageNeedsADecision
        expr: >-
          sum by (reason) (increase(stowage_events_total{reason=~"DrainBlocked|EvictionFailed|LaunchesStopped|MachineNotFound|TerminationsCapped|TooManyOrphans|UnclaimedMachine"}[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.reason }} has been reported. The log names the object."}
