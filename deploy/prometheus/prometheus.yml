global:
  # A shift is active for one hop, so keep both well under --hop.
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: swaywatch
    static_configs:
      - targets: ["swaywatch:9464"]
