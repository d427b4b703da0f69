# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: roce-exporter
resources:
  - namespace.yml
  - hosts.yml
  - switches.yml
  # These two need the Prometheus Operator.
  - scrape.yml
  - rules.yml
images:
  # Build deploy/Dockerfile, push it to a registry of your own, and name it here.
  - name: roce_exporter
    newName: registry.example.net/roce_exporter
    newTag: "0.0.0"
