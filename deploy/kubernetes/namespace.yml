apiVersion: v1
kind: Namespace
metadata:
  name: roce-exporter
  labels:
    # Lower levels forbid the DaemonSet's host network and host path.
    pod-security.kubernetes.io/enforce: privileged
