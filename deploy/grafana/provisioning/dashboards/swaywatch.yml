apiVersion: 1
providers:
  - name: swaywatch
    type: file
    options:
      path: /etc/grafana/dashboards
