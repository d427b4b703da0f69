# One exporter on each node, for the node's own NICs.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: roce-exporter-hosts
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: roce-exporter, app.kubernetes.io/component: hosts}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: roce-exporter, app.kubernetes.io/component: hosts}
    spec:
      # The kernel shows a NIC's counters only in the NIC's network namespace.
      hostNetwork: true
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      # GPU nodes are often tainted.
      tolerations: [{operator: Exists}]
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: exporter
          image: roce_exporter
          args: ["--web.listen-address=[$(NODE_IP)]:14791"]
          env:
            - name: NODE_IP
              valueFrom: {fieldRef: {fieldPath: status.hostIP}}
          ports: [{name: metrics, containerPort: 14791}]
          readinessProbe: {httpGet: {path: /-/ready, port: metrics}}
          livenessProbe: {httpGet: {path: /-/healthy, port: metrics}, timeoutSeconds: 5}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # At any other path, the exporter would not use netlink for RDMA.
            - {name: sys, mountPath: /sys, readOnly: true}
      volumes:
        - name: sys
          hostPath: {path: /sys, type: Directory}
