# For `promtool test rules`, which `make lint` runs. Each alert fires for one of its series and not for the others.
rule_files: [chart/quorate/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      # The leader changes after ten minutes, with a minute between the two.
      - { series: 'quorate_resource_ready{kind="K", namespace="a", name="down", pod="old"}', values: 0x9 stale }
      - { series: 'quorate_resource_ready{kind="K", namespace="a", name="down", pod="new"}', values: _x11 0x9 }
      - { series: 'quorate_resource_ready{kind="K", namespace="a", name="updating"}', values: 1x9 0x10 }
      - { series: 'quorate_resource_ready{kind="K", namespace="a", name="paused"}', values: 0x20 }
      - { series: 'quorate_resource_paused{kind="K", namespace="a", name="paused"}', values: 1x20 }
      - { series: 'quorate_resource_available{kind="K", namespace="a", name="down"}', values: 1x3 0x9 }
      - { series: 'quorate_resource_available{kind="K", namespace="a", name="failing-over"}', values: 1x4 0 1x9 }
      - { series: 'quorate_certificate_expiry_timestamp_seconds{kind="K", namespace="a", name="soon"}', values: 1000000x9 }
      - { series: 'quorate_certificate_expiry_timestamp_seconds{kind="K", namespace="a", name="later"}', values: 2000000x9 }
      - { series: 'quorate_backup_healthy{kind="K", namespace="a", name="failing"}', values: 0x70 }
      - { series: 'quorate_backup_healthy{kind="K", namespace="a", name="failed-lately"}', values: 1x30 0x40 }

      - { series: 'up{job="quorate-rsm", namespace="q", pod="a"}', values: 0x20 }
      - { series: 'up{job="quorate-rsm", namespace="q", pod="b"}', values: 1x20 }
      - { series: 'quorate_leader{job="quorate-rsm", namespace="q", pod="b"}', values: 0x20 }
      - { series: 'up{job="quorate-pxc", namespace="q", pod="a"}', values: 1x20 }
      - { series: 'quorate_leader{job="quorate-pxc", namespace="q", pod="a"}', values: 1x20 }
      - { series: 'up{job="quorate-ndb", namespace="q", pod="a"}', values: 1x5 stale }

      - { series: 'quorate_reconcile_errors_total{job="quorate-rsm", namespace="q"}', values: 0+1x20 }
      - { series: 'quorate_reconcile_errors_total{job="quorate-pxc", namespace="q"}', values: 0+1x3 3x17 }
      - { series: 'quorate_api_requests_total{job="quorate-rsm", namespace="q", verb="list", resource="pods", code="403"}', values: 0+1x20 }
      - { series: 'quorate_api_requests_total{job="quorate-rsm", namespace="q", verb="get", resource="jobs", code="404"}', values: 0+1x20 }
    alert_rule_test:
      - alertname: QuorateCertificateExpiring
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, kind: K, namespace: a, name: soon }
            exp_annotations: { summary: The certificate of K a/soon expires within 14 days. Renew it. }
      - alertname: QuorateDatabaseUnavailable
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical, kind: K, namespace: a, name: down }
            exp_annotations: { summary: K a/down has taken no writes for a minute. Its condition Available says why. }
      - alertname: QuorateResourceNotReady
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, kind: K, namespace: a, name: down }
            exp_annotations: { summary: K a/down has not been ready for 15 minutes. Its status says why. }
      - alertname: QuorateBackupUnhealthy
        eval_time: 65m
        exp_alerts:
          - exp_labels: { severity: warning, kind: K, namespace: a, name: failing }
            exp_annotations: { summary: The backups of K a/failing have been unhealthy for an hour. Its condition BackupHealthy says why. }
      - alertname: QuorateNoLeader
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, job: quorate-rsm, namespace: q }
            exp_annotations: { summary: "No pod of quorate-rsm acts, so nothing fails over or recovers. Read its pods' logs." }
      - alertname: QuorateOperatorMissing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, job: quorate-ndb, namespace: q }
            exp_annotations: { summary: quorate-ndb no longer has a pod. Look at its Deployment. }
      - alertname: QuorateReconcilesFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, job: quorate-rsm, namespace: q }
            exp_annotations: { summary: "quorate-rsm has kept failing to reconcile for 15 minutes. Its leader's log names the resource." }
      - alertname: QuorateCannotWatch
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, job: quorate-rsm, namespace: q, resource: pods }
            exp_annotations: { summary: "quorate-rsm cannot list or watch pods, so its view is stale. Check its role and its CRD." }
