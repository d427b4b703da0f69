# Alerts that rest on /fabric/metrics.
# Samples are 30 s apart. Run with: promtool test rules diagnosis.test.yml
rule_files: [roce.rules.yml]
evaluation_interval: 30s
group_eval_order: [roce-thresholds, roce]
tests:
  - name: an origin pages for its victim, even if it counts no pause itself
    interval: 30s
    input_series:
      - series: 'roce_fabric_finding{instance="monitor:14791", kind="storm", device="gpu1", interface="eth0", priority="3"}'
        values: 1x30
      - series: 'roce_fabric_victim{instance="monitor:14791", device="leaf1", interface="Eth1/1", origin_device="gpu1", origin_interface="eth0"}'
        values: 1x30
      - series: 'roce_pfc_pause_received_seconds_total{instance="leaf1", interface="Eth1/1", priority="3"}'
        values: 0+27x30
      - series: 'roce_neighbor_info{instance="leaf1", interface="Eth1/1", neighbor="gpu1", neighbor_interface="eth0", neighbor_instance="gpu1", source="lldp"}'
        values: 1x40
    alert_rule_test:
      - alertname: RoCEStormOrigin
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: gpu1, interface: eth0, priority: "3", kind: storm}
            exp_annotations:
              summary: "gpu1 eth0 is where a pause storm starts on priority 3 (neighbour: leaf1 Eth1/1)"
              runbook: docs/runbook.md#rocestormorigin
      - alertname: RoCEStormVictim
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: none, instance: leaf1, interface: Eth1/1, origin_device: gpu1, origin_interface: eth0}
            exp_annotations:
              summary: "leaf1 Eth1/1 suffers from the storm that starts at gpu1 eth0 (neighbour: gpu1 eth0)"
              runbook: docs/runbook.md#rocestormvictim
      - alertname: RoCEDeadlockSuspected
        eval_time: 2m
        exp_alerts: []
    promql_expr_test:
      - expr: 'last_over_time(ALERTS{alertname="RoCEDeadlockSuspected"}[1h])'
        eval_time: 2m
        exp_samples: []

  - name: two exporters that agree give one alert
    interval: 30s
    input_series:
      - series: 'roce_fabric_finding{instance="monitor:14791", kind="storm", device="gpu1", interface="eth0", priority="3"}'
        values: 1x30
      - series: 'roce_fabric_finding{instance="spare:14791", kind="storm", device="gpu1", interface="eth0", priority="3"}'
        values: 1x30
      - series: 'roce_pfc_pause_sent_seconds_total{instance="gpu1", interface="eth0", priority="3"}'
        values: 0+27x30
    alert_rule_test:
      - alertname: RoCEStormOrigin
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: gpu1, interface: eth0, priority: "3", kind: storm}
            exp_annotations:
              summary: "gpu1 eth0 is where a pause storm starts on priority 3 (neighbour: unknown)"
              runbook: docs/runbook.md#rocestormorigin

  - name: mild pause has an origin but pages nobody, and holds nothing back
    interval: 30s
    input_series:
      - series: 'roce_fabric_finding{instance="monitor:14791", kind="storm", device="gpu1", interface="eth0", priority="3"}'
        values: 1x30
      - series: 'roce_fabric_victim{instance="monitor:14791", device="leaf1", interface="Eth1/1", origin_device="gpu1", origin_interface="eth0"}'
        values: 1x30
      - series: 'roce_pfc_pause_received_seconds_total{instance="leaf1", interface="Eth1/1", priority="3"}'
        values: 0+9x30
      - series: 'roce_pfc_pause_sent_seconds_total{instance="gpu1", interface="eth0", priority="3"}'
        values: 0+9x30
    alert_rule_test:
      - alertname: RoCEStormOrigin
        eval_time: 10m
        exp_alerts: []
      - alertname: RoCEStormVictim
        eval_time: 10m
        exp_alerts: []
    promql_expr_test:
      - expr: 'last_over_time(ALERTS{alertname="RoCEStormOrigin"}[1h])'
        eval_time: 10m
        exp_samples: []
      - expr: 'last_over_time(ALERTS{alertname="RoCEStormVictim"}[1h])'
        eval_time: 10m
        exp_samples: []

  - name: origin and victim last as long as the watchdog's alert, and no longer
    interval: 30s
    input_series:
      - series: 'roce_fabric_finding{instance="monitor:14791", kind="storm", device="gpu1", interface="eth0", priority="3"}'
        values: _x4 1x3 stale
      - series: 'roce_fabric_victim{instance="monitor:14791", device="leaf1", interface="Eth1/1", origin_device="gpu1", origin_interface="eth0"}'
        values: _x4 1x3 stale
      - series: 'roce_pfc_watchdog_storms_total{instance="leaf1", interface="Eth1/1", queue="3"}'
        values: 0x3 1x40
    alert_rule_test:
      - alertname: RoCEStormOrigin
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, instance: gpu1, interface: eth0, priority: "3", kind: storm}
            exp_annotations:
              summary: "gpu1 eth0 is where a pause storm starts on priority 3 (neighbour: unknown)"
              runbook: docs/runbook.md#rocestormorigin
      - alertname: RoCEStormVictim
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: none, instance: leaf1, interface: Eth1/1, origin_device: gpu1, origin_interface: eth0}
            exp_annotations:
              summary: "leaf1 Eth1/1 suffers from the storm that starts at gpu1 eth0 (neighbour: unknown)"
              runbook: docs/runbook.md#rocestormvictim
      - alertname: RoCEPFCStorm
        eval_time: 12m
        exp_alerts: []
      - alertname: RoCEStormOrigin
        eval_time: 12m
        exp_alerts: []
      - alertname: RoCEStormVictim
        eval_time: 12m
        exp_alerts: []

  - name: when the diagnosis stops, the port is no longer held back
    interval: 30s
    input_series:
      - series: 'roce_fabric_finding{instance="monitor:14791", kind="storm", device="gpu1", interface="eth0", priority="3"}'
        values: 1x8 stale
      - series: 'roce_fabric_victim{instance="monitor:14791", device="leaf1", interface="Eth1/1", origin_device="gpu1", origin_interface="eth0"}'
        values: 1x8 stale
      - series: 'roce_pfc_pause_received_seconds_total{instance="leaf1", interface="Eth1/1", priority="3"}'
        values: 0+27x30
    alert_rule_test:
      - alertname: RoCEStormOrigin
        eval_time: 5m
        exp_alerts: []
      - alertname: RoCEStormVictim
        eval_time: 5m
        exp_alerts: []
      - alertname: RoCEPFCStorm
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: leaf1, interface: Eth1/1, priority: "3", cause: time, pause: received}
            exp_annotations:
              summary: "leaf1 Eth1/1 is paused 90% of the time on priority 3 (neighbour: unknown)"
              runbook: docs/runbook.md#rocepfcstorm

  - name: a deadlock is no storm origin
    interval: 30s
    input_series:
      - series: 'roce_fabric_finding{instance="monitor:14791", kind="deadlock_suspected", device="leaf1", interface="Eth1/1", priority="3"}'
        values: 1x30
      - series: 'roce_pfc_pause_received_seconds_total{instance="leaf1", interface="Eth1/1", priority="3"}'
        values: 0+30x30
    alert_rule_test:
      - alertname: RoCEDeadlockSuspected
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: leaf1, interface: Eth1/1, priority: "3", kind: deadlock_suspected}
            exp_annotations:
              summary: "leaf1 Eth1/1 is in a cycle of stalled queues, which may be a PFC deadlock (neighbour: unknown)"
              runbook: docs/runbook.md#rocedeadlocksuspected
      - alertname: RoCEStormOrigin
        eval_time: 5m
        exp_alerts: []
    promql_expr_test:
      - expr: 'last_over_time(ALERTS{alertname="RoCEStormOrigin"}[1h])'
        eval_time: 5m
        exp_samples: []

  - name: ends that disagree, and traffic in the wrong class
    interval: 30s
    input_series:
      - series: 'roce_fabric_finding{instance="monitor:14791", kind="mismatch", device="gpu1", interface="eth0", priority="3"}'
        values: 1x30
      - series: 'roce_fabric_finding{instance="monitor:14791", kind="wrong_class", device="gpu1", interface="eth0", priority="3"}'
        values: 1x30
    alert_rule_test:
      - alertname: RoCELinkMismatch
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: gpu1, interface: eth0, priority: "3", kind: mismatch}
            exp_annotations:
              summary: "gpu1 eth0 is configured differently from the other end of its link (neighbour: unknown)"
              runbook: docs/runbook.md#rocelinkmismatch
          - exp_labels: {severity: warning, instance: gpu1, interface: eth0, priority: "3", kind: wrong_class}
            exp_annotations:
              summary: "gpu1 eth0 sends RDMA traffic outside the lossless class (neighbour: unknown)"
              runbook: docs/runbook.md#rocelinkmismatch

  - name: one end is changed a few minutes before the other
    interval: 30s
    input_series:
      - series: 'roce_fabric_finding{instance="monitor:14791", kind="mismatch", device="gpu1", interface="eth0", priority="3"}'
        values: 1x12 stale
      - series: 'roce_fabric_finding{instance="monitor:14791", kind="retransmits", device="gpu1", interface="eth0", priority="3"}'
        values: 1x30
    alert_rule_test:
      - alertname: RoCELinkMismatch
        eval_time: 15m
        exp_alerts: []
    promql_expr_test:
      - expr: 'last_over_time(ALERTS{alertname="RoCELinkMismatch", alertstate="firing"}[1h])'
        eval_time: 15m
        exp_samples: []

  - name: the diagnosis has nothing to work from
    interval: 30s
    input_series:
      - series: 'roce_fabric_diagnosis_success{instance="monitor:14791"}'
        values: 0x40
    alert_rule_test:
      - alertname: RoCEDiagnosisUnavailable
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: "monitor:14791"}
            exp_annotations:
              summary: "monitor:14791 gives no diagnosis, so a storm would page once for each port"
              runbook: docs/runbook.md#rocediagnosisunavailable

  - name: the diagnosis is only starting
    interval: 30s
    input_series:
      - series: 'roce_fabric_diagnosis_success{instance="monitor:14791"}'
        values: 0x4 1x36
    alert_rule_test:
      - alertname: RoCEDiagnosisUnavailable
        eval_time: 16m
        exp_alerts: []
    promql_expr_test:
      - expr: 'last_over_time(ALERTS{alertname="RoCEDiagnosisUnavailable", alertstate="firing"}[1h])'
        eval_time: 16m
        exp_samples: []

  - name: the diagnosis does not answer, unlike some other target
    interval: 30s
    input_series:
      - series: 'roce_fabric_diagnosis_success{job="any", instance="monitor:14791"}'
        values: 1x3 stale
      - series: 'up{job="any", instance="monitor:14791"}'
        values: 1x3 0x40
      - series: 'up{job="any", instance="printer"}'
        values: 0x44
    alert_rule_test:
      - alertname: RoCEDiagnosisUnavailable
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, job: any, instance: "monitor:14791"}
            exp_annotations:
              summary: "monitor:14791 gives no diagnosis, so a storm would page once for each port"
              runbook: docs/runbook.md#rocediagnosisunavailable
