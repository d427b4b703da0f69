# The nodes' NICs, and the exporters' own metrics.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: roce-exporter
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: roce-exporter}
  podMetricsEndpoints:
    - port: metrics
      interval: 30s
      relabelings:
        # Switches know a node by its name, so links are found by it.
        - sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component, __meta_kubernetes_pod_node_name]
          regex: hosts;(.+)
          targetLabel: instance
        # A node's series must outlast its pod.
        - action: labeldrop
          regex: pod
---
# Every target of the ConfigMap, and the diagnosis.
apiVersion: monitoring.coreos.com/v1alpha1
kind: ScrapeConfig
metadata:
  name: roce-exporter-switches
spec:
  scrapeInterval: 30s
  scrapeTimeout: 25s
  httpSDConfigs:
    - url: http://roce-exporter-switches.roce-exporter.svc:14791/sd
