# For Grafana's provisioning/datasources folder, if Grafana has no Prometheus yet.
# Grafana takes the address from its environment variable PROMETHEUS_URL.
apiVersion: 1
datasources:
  - name: RoCE Prometheus
    uid: roce-prometheus
    type: prometheus
    access: proxy
    url: $PROMETHEUS_URL
    jsonData:
      timeInterval: 30s
