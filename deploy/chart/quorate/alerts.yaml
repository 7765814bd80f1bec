# Prometheus rules. They expect each operator's job to be called quorate-<name>, as the chart's ServiceMonitors make it.
groups:
  - name: quorate
    rules:
      - alert: QuorateDatabaseUnavailable
        expr: max by (kind, namespace, name) (quorate_resource_available) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has taken no writes for a minute. Its condition Available says why."
      - alert: QuorateResourceNotReady
        # The window bridges a change of leader, which would otherwise start the 15 minutes anew.
        expr: >-
          max by (kind, namespace, name) (max_over_time(quorate_resource_ready[2m])) == 0
          unless on (kind, namespace, name) max_over_time(quorate_resource_paused[2m])
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has not been ready for 15 minutes. Its status says why."
      - alert: QuorateBackupUnhealthy
        expr: max by (kind, namespace, name) (max_over_time(quorate_backup_healthy[2m])) == 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "The backups of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} have been unhealthy for an hour. Its condition BackupHealthy says why."
      - alert: QuorateCertificateExpiring
        expr: min by (kind, namespace, name) (quorate_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        labels: { severity: warning }
        annotations:
          summary: "The certificate of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} expires within 14 days. Renew it."
      - alert: QuorateNoLeader
        expr: >-
          count by (job, namespace) (up{job=~"quorate-.+"})
          unless on (job, namespace) quorate_leader == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No pod of {{ $labels.job }} acts, so nothing fails over or recovers. Read its pods' logs."
      - alert: QuorateOperatorMissing
        # With no pod there is no target, and so no `up`. After an uninstall this fires for under an hour.
        expr: >-
          count by (job, namespace) (max_over_time(up{job=~"quorate-.+"}[1h]))
          unless on (job, namespace) up
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.job }} no longer has a pod. Look at its Deployment."
      - alert: QuorateReconcilesFailing
        expr: sum by (job, namespace) (rate(quorate_reconcile_errors_total[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} has kept failing to reconcile for 15 minutes. Its leader's log names the resource."
      - alert: QuorateCannotWatch
        expr: sum by (job, namespace, resource) (rate(quorate_api_requests_total{verb=~"list|watch", code!="200"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} cannot list or watch {{ $labels.resource }}, so its view is stale. Check its role and its CRD."
