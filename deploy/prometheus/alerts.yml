groups:
  # The daemon has already judged these and holds back repeats, so they fire at once.
  - name: swaywatch-shifts
    rules:
      - alert: SwaywatchRisingDetractor
        expr: swaywatch_shift_active{scenario="negative", type=~"entered|leader_changed"}
        labels: {topic: shift, severity: critical}
        annotations:
          summary: "{{ or $labels.name $labels.user }} is a rising detractor in {{ $labels.campaign }}"
          runbook: docs/runbook.md#swaywatchrisingdetractor

      - alert: SwaywatchShift
        expr: >-
          swaywatch_shift_active
          unless swaywatch_shift_active{scenario="negative", type=~"entered|leader_changed"}
        labels: {topic: shift, severity: info}
        annotations:
          summary: >-
            {{ or $labels.name $labels.user "The top 10" }}: {{ $labels.type }}
            in {{ $labels.campaign }} ({{ $labels.scenario }})
          runbook: docs/runbook.md#swaywatchshift

  - name: swaywatch-health
    rules:
      - alert: SwaywatchDown
        expr: up{job="swaywatch"} == 0
        for: 2m
        labels: {topic: health, severity: critical}
        annotations:
          summary: The daemon does not answer
          runbook: docs/runbook.md#swaywatchdown

      - alert: SwaywatchBrokerDown
        expr: swaywatch_broker_up == 0
        for: 1m
        labels: {topic: health, severity: critical}
        annotations:
          summary: Kafka, or the embedded log, does not answer the daemon
          runbook: docs/runbook.md#swaywatchbrokerdown

      # By event time and not by the latest window, which stands still for a quiet campaign.
      - alert: SwaywatchWindowsStalled
        expr: >-
          (time() - swaywatch_watermark_timestamp_seconds or swaywatch_input_silence_seconds)
          > 2 * swaywatch_hop_seconds + 300
        for: 5m
        labels: {topic: health, severity: warning}
        annotations:
          summary: Windows are {{ $value | humanizeDuration }} behind the clock
          runbook: docs/runbook.md#swaywatchwindowsstalled

      - alert: SwaywatchLag
        expr: swaywatch_consumer_lag_records > 10000 and deriv(swaywatch_consumer_lag_records[10m]) >= 0
        for: 10m
        labels: {topic: health, severity: warning}
        annotations:
          summary: "{{ $value | humanize }} records wait, and the daemon is not catching up"
          runbook: docs/runbook.md#swaywatchlag

      - alert: SwaywatchRejectedRecords
        expr: >-
          sum without (outcome) (rate(swaywatch_events_total{outcome="rejected"}[10m]))
          / sum without (outcome) (rate(swaywatch_events_total[10m])) > 0.01
        for: 15m
        labels: {topic: health, severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of records are rejected"
          runbook: docs/runbook.md#swaywatchrejectedrecords

      # Longer than the range, so that the skips of one backlog raise nothing.
      - alert: SwaywatchSelectionsSkipped
        expr: increase(swaywatch_selections_skipped_total[1h]) > 0
        for: 90m
        labels: {topic: health, severity: warning}
        annotations:
          summary: "{{ $labels.selector }} keeps skipping windows"
          runbook: docs/runbook.md#swaywatchselectionsskipped
