# For Grafana's provisioning/dashboards folder. Copy grafana/*.json to the path below.
apiVersion: 1
providers:
  - name: roce_exporter
    folder: RoCE
    type: file
    options:
      path: /var/lib/grafana/dashboards/roce
