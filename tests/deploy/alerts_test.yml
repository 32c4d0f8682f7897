rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a detractor is paged once, by handle, and other shifts by id
    interval: 1m
    input_series:
      - series: swaywatch_shift_active{campaign="tea", scenario="negative", type="entered", user="u1", name="critic"}
        values: 1 1 stale
      - series: swaywatch_shift_active{campaign="tea", scenario="negative", type="left", user="u2"}
        values: 1 1 stale
    alert_rule_test:
      - eval_time: 1m
        alertname: SwaywatchRisingDetractor
        exp_alerts:
          - exp_labels: {topic: shift, severity: critical, campaign: tea, scenario: negative, type: entered, user: u1, name: critic}
            exp_annotations: {summary: critic is a rising detractor in tea, runbook: "docs/runbook.md#swaywatchrisingdetractor"}
      - eval_time: 1m
        alertname: SwaywatchShift
        exp_alerts:
          - exp_labels: {topic: shift, severity: info, campaign: tea, scenario: negative, type: left, user: u2}
            exp_annotations: {summary: "u2: left in tea (negative)", runbook: "docs/runbook.md#swaywatchshift"}
      - {eval_time: 3m, alertname: SwaywatchRisingDetractor}

  - name: each fault fires on the sick daemon, and a passing one does not on the well
    interval: 1m
    input_series:
      - {series: 'up{job="swaywatch", instance="sick"}', values: 0x200}
      - {series: 'up{job="swaywatch", instance="well"}', values: 1x99 0 1x100}
      - {series: 'swaywatch_broker_up{instance="sick"}', values: 0x200}
      - {series: 'swaywatch_broker_up{instance="well"}', values: 1x99 0 1x100}
      - {series: 'swaywatch_hop_seconds{instance="sick"}', values: 900x200}
      - {series: 'swaywatch_hop_seconds{instance="well"}', values: 900x200}
      - {series: 'swaywatch_hop_seconds{instance="never fed"}', values: 900x200}
      - {series: 'swaywatch_input_silence_seconds{instance="never fed"}', values: 0+60x200}
      - {series: 'swaywatch_watermark_timestamp_seconds{instance="sick"}', values: 0x200}
      - {series: 'swaywatch_watermark_timestamp_seconds{instance="well"}', values: 0+60x200}
      - {series: 'swaywatch_consumer_lag_records{instance="sick"}', values: 20000+1000x200}
      - {series: 'swaywatch_consumer_lag_records{instance="well"}', values: 900000-1000x200}
      - {series: 'swaywatch_events_total{instance="sick", outcome="accepted"}', values: 0+90x200}
      - {series: 'swaywatch_events_total{instance="sick", outcome="rejected"}', values: 0+10x200}
      - {series: 'swaywatch_events_total{instance="well", outcome="accepted"}', values: 0+90x200}
      - {series: 'swaywatch_events_total{instance="well", outcome="rejected"}', values: 0x95 500x100}
      - {series: 'swaywatch_selections_skipped_total{instance="sick", selector="rbneim"}', values: 0+1x200}
      - {series: 'swaywatch_selections_skipped_total{instance="well", selector="rbneim"}', values: 0x50 40x150}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 100m
        exp_samples:
          - {value: 1, labels: '{alertname="SwaywatchDown", instance="sick"}'}
          - {value: 1, labels: '{alertname="SwaywatchBrokerDown", instance="sick"}'}
          - {value: 1, labels: '{alertname="SwaywatchWindowsStalled", instance="sick"}'}
          - {value: 1, labels: '{alertname="SwaywatchWindowsStalled", instance="never fed"}'}
          - {value: 1, labels: '{alertname="SwaywatchLag", instance="sick"}'}
          - {value: 1, labels: '{alertname="SwaywatchRejectedRecords", instance="sick"}'}
          - {value: 1, labels: '{alertname="SwaywatchSelectionsSkipped", instance="sick"}'}
