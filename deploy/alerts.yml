# Prometheus rules for `memvouch serve`, scraped as the job "memvouch". docs/http.md describes the metrics.
groups:
  # The log is not what was written. Any occurrence is an incident.
  - name: memvouch-consistency-gate
    rules:
      - alert: MemvouchIntegrityError
        expr: increase(memvouch_consistency_errors_total[30m]) > 0
        labels: {severity: critical}
        annotations:
          summary: The store {{ $labels.store }} was tampered with or is damaged
          description: Run `memvouch verify`, which names the damage and the way out.

  # The log is genuine, and someone wrote what should not be served.
  - name: memvouch-provenance-gate
    rules:
      - alert: MemvouchQuarantineSurge
        expr: |
          sum by (store) (increase(memvouch_provenance_writes_total{outcome="quarantined"}[15m])) > 10
          and
          sum by (store) (increase(memvouch_provenance_writes_total{outcome="quarantined"}[15m]))
            > 0.05 * sum by (store) (increase(memvouch_provenance_writes_total[15m]))
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the writes to {{ $labels.store }} are being quarantined
          description: Run `memvouch review list`. The cause is a poisoned source, or a check that is too strict.
      - alert: MemvouchWithheldSurge
        expr: |
          sum by (store) (rate(memvouch_provenance_withheld_total[15m])) > 0.1
          and
          sum by (store) (rate(memvouch_provenance_withheld_total[15m]))
            > 5 * sum by (store) (rate(memvouch_provenance_withheld_total[1d]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Reads of {{ $labels.store }} are meeting five times the usual number of withheld memories
          description: Run `memvouch review list`.

  - name: memvouch-service
    rules:
      - alert: MemvouchDown
        expr: up{job="memvouch"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          description: Read its log. A server does not start on a store whose tree or head is damaged.
      - alert: MemvouchFailing
        expr: sum by (store) (rate(memvouch_http_requests_total{status=~"5.."}[5m])) > 0.05 * sum by (store) (rate(memvouch_http_requests_total[5m]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of the requests to {{ $labels.store }} fail
          description: Check the disk and the database, and read the server's log.
      - alert: MemvouchOutcomeUnknown
        expr: increase(memvouch_unknown_outcomes_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A commit to {{ $labels.store }} may or may not have been kept
          description: Check the disks of the database and of the head.
      - alert: MemvouchShedding
        expr: rate(memvouch_http_refusals_total{reason=~"rate|overload"}[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is refusing requests for {{ $labels.reason }}"
          description: Find the caller with --log-requests, or raise --rate or --in-flight.
      - alert: MemvouchWebhookDropping
        expr: increase(memvouch_webhook_events_total{result="dropped"}[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Events from {{ $labels.instance }} are not reaching the webhook
          description: Mend the receiver, and run `memvouch review list` for the cases that it missed.
