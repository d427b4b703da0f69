# One exporter for the switches, and for any other device that is read over SSH or SNMP.
apiVersion: v1
kind: ConfigMap
metadata:
  name: roce-exporter-switches
data:
  known_hosts: ""
  config.yml: |
    version: 1
    #auths:
    #  switches:
    #    username: monitor
    #    password_file: ../secrets/switch.password
    #    known_hosts_file: known_hosts
    #targets:
    #  - name: leaf1
    #    address: leaf1.example.net
    #    platform: onyx
    #    auth: switches
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: roce-exporter-switches
spec:
  # Behind one Service, each further replica would log in to every device too.
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: roce-exporter, app.kubernetes.io/component: switches}
  template:
    metadata:
      labels: {app.kubernetes.io/name: roce-exporter, app.kubernetes.io/component: switches}
    spec:
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        fsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: exporter
          image: roce_exporter
          args:
            - --no-collector.local
            - --config.file=/etc/roce_exporter/config/config.yml
            - --config.watch-interval=10s
            # Only Prometheus has both the switches and the nodes. Put its address here.
            - --fabric.prometheus-url=http://prometheus-operated.monitoring.svc:9090
          ports: [{name: metrics, containerPort: 14791}]
          readinessProbe: {httpGet: {path: /-/ready, port: metrics}}
          livenessProbe: {httpGet: {path: /-/healthy, port: metrics}, timeoutSeconds: 5}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # No subPath: Kubernetes never updates such a mount.
            - {name: config, mountPath: /etc/roce_exporter/config, readOnly: true}
            - {name: secrets, mountPath: /etc/roce_exporter/secrets, readOnly: true}
      volumes:
        - name: config
          configMap: {name: roce-exporter-switches}
        - name: secrets
          secret: {secretName: roce-exporter-switches, optional: true, defaultMode: 288} # 0440
---
apiVersion: v1
kind: Service
metadata:
  name: roce-exporter-switches
spec:
  selector: {app.kubernetes.io/name: roce-exporter, app.kubernetes.io/component: switches}
  ports: [{name: metrics, port: 14791, targetPort: metrics}]
