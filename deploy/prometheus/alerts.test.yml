# promtool test rules deploy/prometheus/alerts.test.yml
# Each alert is quiet at the first time, and fires at the second.
rule_files: [../helm/proofmill/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="proofmill",instance="a"}', values: 1x10 0x10 }
    alert_rule_test:
      - { alertname: ProofmillDown, eval_time: 9m }
      - alertname: ProofmillDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: "warning", job: "proofmill", instance: "a" }
            exp_annotations: { summary: "a cannot be scraped." }
  - interval: 1m
    input_series:
      - { series: 'proofmill_waiting_calls', values: 0x20 3x20 }
      - { series: 'proofmill_workers{state="ready"}', values: 0x41 }
    alert_rule_test:
      - { alertname: ProofmillNoWorkers, eval_time: 19m }
      - alertname: ProofmillNoWorkers
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: "critical" }
            exp_annotations: { summary: "Calls are waiting, and no worker is ready." }
  - interval: 1m
    input_series:
      - { series: 'proofmill_calls_total{code="OK"}', values: 0+100x41 }
      - { series: 'proofmill_calls_total{code="INTERNAL"}', values: 0+1x20 30+10x20 }
    alert_rule_test:
      - { alertname: ProofmillFailingCalls, eval_time: 19m }
      - alertname: ProofmillFailingCalls
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: "critical" }
            exp_annotations: { summary: "More than 2% of calls fail or run out of time." }
  - interval: 1m
    input_series:
      - { series: 'proofmill_calls_total{code="OK"}', values: 0+100x51 }
      - { series: 'proofmill_calls_total{code="RESOURCE_EXHAUSTED"}', values: 0+5x20 150+50x30 }
    alert_rule_test:
      - { alertname: ProofmillRefusingCalls, eval_time: 20m }
      - alertname: ProofmillRefusingCalls
        eval_time: 45m
        exp_alerts:
          - exp_labels: { severity: "warning" }
            exp_annotations: { summary: "More than 10% of calls are refused for want of room." }
  - interval: 1m
    input_series:
      - { series: 'proofmill_queue_depth_seconds{stage="workers"}', values: 100x41 }
      - { series: 'proofmill_workers{state="ready"}', values: 4x20 2x20 }
    alert_rule_test:
      - { alertname: ProofmillLongQueue, eval_time: 19m }
      - alertname: ProofmillLongQueue
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: "warning" }
            exp_annotations: { summary: "Each worker has more than 30 seconds of work queued." }
  - interval: 1m
    input_series:
      - { series: 'proofmill_fallback_calls_total', values: 7x20 8+1x20 }
    alert_rule_test:
      - { alertname: ProofmillOnFallback, eval_time: 19m }
      - alertname: ProofmillOnFallback
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: "warning" }
            exp_annotations: { summary: "The CPU is standing in for the GPUs." }
  - interval: 1m
    input_series:
      - { series: 'proofmill_worker_restarts_total', values: 0x10 1x10 2+1x10 }
    alert_rule_test:
      - { alertname: ProofmillWorkersRestarting, eval_time: 19m }
      - alertname: ProofmillWorkersRestarting
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: "warning" }
            exp_annotations: { summary: "Workers keep ending and starting again." }
  - interval: 1m
    input_series:
      - { series: 'proofmill_failed_proofs_total{cause="witness",device="cuda:0",instance="a"}', values: 0+1x30 }
      - { series: 'proofmill_failed_proofs_total{cause="device",device="cuda:0",instance="a"}', values: 0x20 1x9 }
    alert_rule_test:
      - { alertname: ProofmillDeviceMiscomputed, eval_time: 19m }
      - alertname: ProofmillDeviceMiscomputed
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: "critical", cause: "device", device: "cuda:0", instance: "a" }
            exp_annotations: { summary: "cuda:0 of a computed a proof wrongly." }
  - interval: 1m
    input_series:
      - { series: 'proofmill_cache_evictions_total{cache="artifact",device="cuda:0",instance="a"}', values: 0x20 3+3x30 }
    alert_rule_test:
      - { alertname: ProofmillKeysThrashing, eval_time: 20m }
      - alertname: ProofmillKeysThrashing
        eval_time: 50m
        exp_alerts:
          - exp_labels: { severity: "warning", cache: "artifact", device: "cuda:0", instance: "a" }
            exp_annotations: { summary: "cuda:0 of a keeps evicting artifacts." }
  - interval: 1m
    input_series:
      - { series: 'proofmill_device_temperature_celsius{device="cuda:0",instance="a"}', values: 80x20 90x20 }
    alert_rule_test:
      - { alertname: ProofmillDeviceHot, eval_time: 25m }
      - alertname: ProofmillDeviceHot
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: "warning", device: "cuda:0", instance: "a" }
            exp_annotations: { summary: "cuda:0 of a is above 85 C." }
  - interval: 1m
    input_series:
      - { series: 'proofmill_secret_stale{secret="tokens",instance="a"}', values: 1x5 0x5 1x20 }
    alert_rule_test:
      - { alertname: ProofmillSecretStale, eval_time: 15m }
      - alertname: ProofmillSecretStale
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: "warning", secret: "tokens", instance: "a" }
            exp_annotations: { summary: "a cannot refresh its tokens." }
  - interval: 1m
    input_series:
      - { series: 'proofmill_certificate_expiry_timestamp_seconds{instance="a"}', values: 1210800x40 }
    alert_rule_test:
      - { alertname: ProofmillCertificateExpiring, eval_time: 19m }
      - alertname: ProofmillCertificateExpiring
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: "warning", instance: "a" }
            exp_annotations: { summary: "The certificate of a ends within two weeks." }
  - interval: 1m
    input_series:
      - { series: 'proofmill_witnesses{state="waiting",instance="a"}', values: 9x10 0 9x20 }
      - { series: 'proofmill_ended_jobs_total{code="INVALID_ARGUMENT"}', values: 0+9x30 }
      - { series: 'proofmill_ended_jobs_total{code="INTERNAL"}', values: 0x20 0+1x10 }
    alert_rule_test:
      - { alertname: ProofmillWitnessesWaiting, eval_time: 20m }
      - { alertname: ProofmillFailingJobs, eval_time: 20m }
      - alertname: ProofmillWitnessesWaiting
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: "warning", state: "waiting", instance: "a" }
            exp_annotations: { summary: "Witnesses keep waiting for the cores of a." }
      - alertname: ProofmillFailingJobs
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: "warning" }
            exp_annotations: { summary: "Jobs are failing through no fault of their inputs." }
