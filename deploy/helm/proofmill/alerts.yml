# docs/operations.md says what to do about each.
groups:
  - name: proofmill
    rules:
      - alert: ProofmillDown
        expr: up{job=~".*proofmill.*"} == 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} cannot be scraped." }
      - alert: ProofmillNoWorkers
        expr: sum(proofmill_waiting_calls) > 0 and max(proofmill_workers{state="ready"}) == 0
        for: 10m
        labels: { severity: critical }
        annotations: { summary: "Calls are waiting, and no worker is ready." }
      - alert: ProofmillFailingCalls
        expr: >-
          sum(rate(proofmill_calls_total{code=~"INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED"}[5m]))
          / sum(rate(proofmill_calls_total[5m])) > 0.02
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "More than 2% of calls fail or run out of time." }
      - alert: ProofmillRefusingCalls
        expr: sum(rate(proofmill_calls_total{code="RESOURCE_EXHAUSTED"}[5m])) / sum(rate(proofmill_calls_total[5m])) > 0.1
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "More than 10% of calls are refused for want of room." }
      - alert: ProofmillLongQueue
        expr: max(proofmill_queue_depth_seconds{stage="workers"}) / max(proofmill_workers{state="ready"} > 0) > 30
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Each worker has more than 30 seconds of work queued." }
      - alert: ProofmillWitnessesWaiting
        expr: proofmill_witnesses{state="waiting"} > 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Witnesses keep waiting for the cores of {{ $labels.instance }}." }
      - alert: ProofmillFailingJobs
        expr: sum(increase(proofmill_ended_jobs_total{code=~"INTERNAL|UNAVAILABLE"}[15m])) > 3
        labels: { severity: warning }
        annotations: { summary: "Jobs are failing through no fault of their inputs." }
      - alert: ProofmillOnFallback
        expr: sum(rate(proofmill_fallback_calls_total[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "The CPU is standing in for the GPUs." }
      - alert: ProofmillWorkersRestarting
        expr: max(increase(proofmill_worker_restarts_total[15m])) > 3
        labels: { severity: warning }
        annotations: { summary: "Workers keep ending and starting again." }
      - alert: ProofmillDeviceMiscomputed
        expr: increase(proofmill_failed_proofs_total{cause="device"}[1h]) > 0
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.device }} of {{ $labels.instance }} computed a proof wrongly." }
      - alert: ProofmillKeysThrashing
        expr: rate(proofmill_cache_evictions_total{cache="artifact"}[10m]) > 1 / 60
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.device }} of {{ $labels.instance }} keeps evicting artifacts." }
      - alert: ProofmillDeviceHot
        expr: proofmill_device_temperature_celsius > 85
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.device }} of {{ $labels.instance }} is above 85 C." }
      - alert: ProofmillSecretStale
        expr: proofmill_secret_stale == 1
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} cannot refresh its {{ $labels.secret }}." }
      - alert: ProofmillCertificateExpiring
        expr: proofmill_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: { severity: warning }
        annotations: { summary: "The certificate of {{ $labels.instance }} ends within two weeks." }
