route:
  receiver: operators
  group_by: [alertname, instance]
  routes:
    # One notice for each account, however many scenarios it moved in.
    - matchers: ['topic="shift"']
      receiver: community
      group_by: [campaign, user]
      group_wait: 5s
      repeat_interval: 24h

# An outage explains the alerts that follow from it.
inhibit_rules:
  - source_matchers: ['alertname="SwaywatchBrokerDown"']
    target_matchers: ['alertname=~"SwaywatchWindowsStalled|SwaywatchLag"']
    equal: [instance]

# As they stand, alerts show in Alertmanager and go nowhere. Give each receiver a destination:
#
#   - name: community
#     webhook_configs:
#       - url: https://chat.example.org/hook
#         send_resolved: false  # A shift is news, and has no all-clear.
receivers:
  - name: operators
  - name: community
