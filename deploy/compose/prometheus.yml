global:
  scrape_interval: 15s
rule_files: [roce.rules.yml]
scrape_configs:
  - job_name: roce
    http_sd_configs:
      - url: http://exporter:14791/sd
        refresh_interval: 15s
    static_configs:
      - targets: ["exporter:14791"]
