# The simulated fabric, Prometheus and Grafana. From the project's root:
#   docker compose -f deploy/compose/compose.yml up --build
# Nothing asks for a login, so every port is published on loopback only.
services:
  exporter:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    command: [demo, "--web.listen-address=:14791", "--scenario=${SCENARIO:-storm}"]
    ports: ["127.0.0.1:14791:14791"]
    read_only: true
    tmpfs: ["/tmp:mode=1777"]
    cap_drop: [ALL]

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../../dashboards/prometheus/roce.rules.yml:/etc/prometheus/roce.rules.yml:ro
    depends_on: [exporter]

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      PROMETHEUS_URL: http://prometheus:9090
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /var/lib/grafana/dashboards/roce/roce-overview.json
    volumes:
      - ../../dashboards/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../../dashboards/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../../dashboards/grafana:/var/lib/grafana/dashboards/roce:ro
    depends_on: [prometheus]
