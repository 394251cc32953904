# Prometheus rules for Weir's data plane. Scrape /metrics on each node's check port, at least once a minute.
#
# A rate needs two samples, so no window is under 150 s. Where any failure counts, `for` outlasts the window, so
# that one failed request wakes nobody.
#
# A ServiceMonitor gives its targets a `service` label, and Prometheus then renames Weir's to `exported_service`.
# label_replace names it back.
groups:
  - name: weir
    rules:
      - record: service_outcome:weir_requests:rate5m
        expr: |
          sum by (service, outcome) (
            label_replace(rate(weir_requests_total[5m]), "service", "$1", "exported_service", "(.+)")
          )

      - alert: WeirCountingWithoutRedis
        expr: weir_store_available == 0 or rate(weir_store_fallback_decisions_total[150s]) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} is deciding without Redis'
          description: Each rule's onStoreFailure decides, so counts are not shared. Check Redis, and the route to it.

      - alert: WeirConfigUnusable
        expr: weir_config_behind == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} cannot fetch or use a newer config'
          description: It goes on with the last good one. Its log names the cause.

      - alert: WeirNodeBehindOnConfig
        expr: |
          label_replace(weir_config_version, "service", "$1", "exported_service", "(.+)")
            < on (service) group_left
          max by (service) (label_replace(weir_config_version, "service", "$1", "exported_service", "(.+)"))
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} runs an older version of {{ $labels.service }} than other nodes'
          description: The console's Fleet page shows which location the publish has not reached.

      # Over 5% refused, at least one a second, and three times the share of the hour before.
      - alert: WeirRefusalsJumped
        expr: |
          (
            sum by (service) (service_outcome:weir_requests:rate5m{outcome="refused"})
              / sum by (service) (service_outcome:weir_requests:rate5m) > 0.05
          ) > 3 * (
            sum by (service) (sum_over_time(service_outcome:weir_requests:rate5m{outcome="refused"}[1h] offset 15m))
              / sum by (service) (sum_over_time(service_outcome:weir_requests:rate5m[1h] offset 15m))
          )
          and sum by (service) (service_outcome:weir_requests:rate5m{outcome="refused"}) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.service }} refuses {{ $value | humanizePercentage }} of its requests'
          description: Its Usage page shows the rule and the callers. After a publish, consider a rollback.

      - alert: WeirAnswering503
        expr: |
          label_replace(
            rate(weir_requests_total{outcome="unavailable"}[150s]), "service", "$1", "exported_service", "(.+)"
          ) > 0
          or rate(weir_proxy_shed_total[150s]) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} is answering 503'
          description: Either Redis is away under a rule that says deny, or the node is overloaded.
