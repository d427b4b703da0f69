# Alerts for RoCE fabrics, for Prometheus 2.42 and later. docs/runbook.md says what to do about each.
# They assume no job name, only that each device has an `instance` of its own.
groups:
  # Every threshold stands here. A value of Inf turns off the alerts that need it to be exceeded.
  - name: roce-thresholds
    interval: 30s
    rules:
      # Share of time paused that is a storm.
      - record: roce:threshold
        expr: vector(0.5)
        labels: {name: storm_ratio}
      # Share of time paused that is worth a warning after ten minutes.
      - record: roce:threshold
        expr: vector(0.05)
        labels: {name: sustained_ratio}
      # Above this, the unit of the counter must be wrong. It is over 1 because a slow switch reads
      # a port up to a whole timeout after the time that Prometheus gives the sample.
      - record: roce:threshold
        expr: vector(1.5)
        labels: {name: implausible_ratio}
      # Pause frame rate, as a share of the rate that can stop a link of that speed.
      - record: roce:threshold
        expr: vector(0.9)
        labels: {name: stopping_frames_ratio}
      # RoCE traffic has collapsed below this share of the link speed,
      - record: roce:threshold
        expr: vector(0.01)
        labels: {name: collapsed_speed_ratio}
      # or below this share of its own average over the last hour.
      - record: roce:threshold
        expr: vector(0.1)
        labels: {name: collapsed_usual_ratio}
      # 802.3x pause frames.
      - record: roce:threshold
        expr: vector(1)
        labels: {name: global_pause_per_second}
      # Retransmissions and ACK timeouts.
      - record: roce:threshold
        expr: vector(1)
        labels: {name: retransmits_per_second}
      # Set this to Inf on a fabric with adaptive routing, where packets out of sequence are normal.
      - record: roce:threshold
        expr: vector(1)
        labels: {name: out_of_sequence_per_second}
      # FCS, symbol or uncorrected FEC errors.
      - record: roce:threshold
        expr: vector(120)
        labels: {name: link_errors_per_hour}
      # Times that a link went down in 15 minutes.
      - record: roce:threshold
        expr: vector(2)
        labels: {name: link_flaps}

  # A slow switch may give a port only every fourth scrape. So a rate falls back on the last two
  # samples of ten minutes, and gauges are read with last_over_time.
  - name: roce
    interval: 30s
    rules:
      # One neighbour for each port, by the word of either end or by its MAC. Only summaries look it up,
      # so a missing, doubled or changing neighbour can neither silence an alert nor restart it.
      - record: roce:neighbor
        expr: |-
          topk by (instance, interface) (1,
            group by (instance, interface, peer) (
              label_join(roce_neighbor_info{neighbor!=""}, "peer", " ", "neighbor", "neighbor_interface"))
            or on (instance, interface) group by (instance, interface, peer) (
              label_replace(label_replace(
                label_join(roce_neighbor_info{neighbor_instance!="", neighbor_interface!=""}, "peer", " ", "instance", "interface"),
                "instance", "$1", "neighbor_instance", "(.*)"), "interface", "$1", "neighbor_interface", "(.*)"))
            or on (instance, interface) group by (instance, interface, peer) (
              label_replace(roce_neighbor_info, "mac", "$1", "neighbor_interface", "(.*)")
              * on (mac) group_left (peer) topk by (mac) (1, label_join(roce_interface_info{mac!=""}, "peer", " ", "instance", "interface")))
            or on (instance, interface) group by (instance, interface, peer) (
              roce_interface_info{mac!=""} * on (mac) group_left (peer) topk by (mac) (1,
                label_replace(label_join(roce_neighbor_info, "peer", " ", "instance", "interface"), "mac", "$1", "neighbor_interface", "(.*)")))
            or on (instance, interface) group by (instance, interface, peer) (
              label_join(roce_neighbor_info{neighbor_chassis!=""}, "peer", "", "neighbor_chassis"))
          )
      # pause="received": the neighbour stops this port. pause="sent": this port stops the neighbour.
      # 802.3x pause has no priority.
      - record: roce:pause_seconds:rate
        expr: |-
          (
            rate(roce_pfc_pause_received_seconds_total[2m]) or irate(roce_pfc_pause_received_seconds_total[10m])
            or rate(roce_global_pause_received_seconds_total[2m]) or irate(roce_global_pause_received_seconds_total[10m])
          ) unless on (instance, interface) roce_interface_up == 0
        labels: {pause: received}
      - record: roce:pause_seconds:rate
        expr: |-
          (
            rate(roce_pfc_pause_sent_seconds_total[2m]) or irate(roce_pfc_pause_sent_seconds_total[10m])
            or rate(roce_global_pause_sent_seconds_total[2m]) or irate(roce_global_pause_sent_seconds_total[10m])
          ) unless on (instance, interface) roce_interface_up == 0
        labels: {pause: sent}
      - record: roce:paused:ratio
        expr: |-
          roce:pause_seconds:rate <= scalar(max(roce:threshold{name="implausible_ratio"}))
      # The MAC's total stands in where a NIC counts neither PFC nor global pause by itself.
      - record: roce:pause_frames:rate
        expr: |-
          (
            (rate(roce_pfc_pause_received_frames_total[2m]) or irate(roce_pfc_pause_received_frames_total[10m]))
            or on (instance, interface) (
              (rate(roce_port_pause_received_frames_total[2m]) or irate(roce_port_pause_received_frames_total[10m]))
              unless on (instance, interface) last_over_time(roce_global_pause_received_frames_total[10m]))
          ) unless on (instance, interface) roce_interface_up == 0
        labels: {pause: received}
      - record: roce:pause_frames:rate
        expr: |-
          (
            (rate(roce_pfc_pause_sent_frames_total[2m]) or irate(roce_pfc_pause_sent_frames_total[10m]))
            or on (instance, interface) (
              (rate(roce_port_pause_sent_frames_total[2m]) or irate(roce_port_pause_sent_frames_total[10m]))
              unless on (instance, interface) last_over_time(roce_global_pause_sent_frames_total[10m]))
          ) unless on (instance, interface) roce_interface_up == 0
        labels: {pause: sent}
      # Only where no duration is known. The longest pause is 65,535 quanta of 64 bytes.
      - record: roce:pause_frames:stopping
        expr: |-
          (roce:pause_frames:rate unless on (instance, interface, priority, pause) roce:paused:ratio)
          > ignoring (priority, pause) group_left ()
          (last_over_time(roce_interface_speed_bytes[10m]) > 0) / (65535 * 64) * scalar(max(roce:threshold{name="stopping_frames_ratio"}))
      # The traffic that this direction of pause holds up. Where only packets are counted, each is
      # taken to be as large as a RoCE packet can be.
      - record: roce:pausable_bytes:rate
        expr: |-
          sum without (class, queue) (rate(roce_queue_sent_bytes_total{class="roce"}[2m]) or irate(roce_queue_sent_bytes_total{class="roce"}[10m]))
          or 4200 * sum without (class, queue) (rate(roce_queue_sent_packets_total{class="roce"}[2m]) or irate(roce_queue_sent_packets_total{class="roce"}[10m]))
        labels: {pause: received}
      - record: roce:pausable_bytes:rate
        expr: |-
          sum without (class, queue) (rate(roce_queue_received_bytes_total{class="roce"}[2m]) or irate(roce_queue_received_bytes_total{class="roce"}[10m]))
          or 4200 * sum without (class, queue) (rate(roce_queue_received_packets_total{class="roce"}[2m]) or irate(roce_queue_received_packets_total{class="roce"}[10m]))
        labels: {pause: sent}
      # A storm, by each of its four signs.
      - record: roce:storm
        expr: |-
          roce:paused:ratio > scalar(max(roce:threshold{name="storm_ratio"}))
        labels: {cause: time}
      - record: roce:storm
        expr: |-
          roce:pause_frames:stopping and on (instance, interface, pause) (
            roce:pausable_bytes:rate < ignoring (pause) group_left ()
              last_over_time(roce_interface_speed_bytes[10m]) * scalar(max(roce:threshold{name="collapsed_speed_ratio"}))
            or roce:pausable_bytes:rate < avg_over_time(roce:pausable_bytes:rate[1h]) * scalar(max(roce:threshold{name="collapsed_usual_ratio"}))
          )
        labels: {cause: frames}
      - record: roce:storm
        expr: |-
          sum without (level) (increase(roce_pause_storm_events_total{level="error"}[10m])) > 0
        labels: {cause: nic, pause: sent}
      - record: roce:storm
        expr: |-
          increase(roce_pfc_watchdog_storms_total[10m]) > 0
          or (last_over_time(roce_pfc_watchdog_stormed[10m]) > 0) * 1
        labels: {cause: watchdog, pause: received}
      # Where the setting is not reported, PFC frames show that PFC is on.
      - record: roce:pfc_on
        expr: |-
          max by (instance, interface) (last_over_time(roce_pfc_enabled[30m])) > 0
          or (
            group by (instance, interface) (
              last_over_time(roce_pfc_pause_received_frames_total[10m]) > 0 or last_over_time(roce_pfc_pause_sent_frames_total[10m]) > 0)
            unless on (instance, interface) last_over_time(roce_pfc_enabled[30m])
          )
      # Down or gone, and up within the last day: a spare port that was never cabled is no fault.
      # A port that is merely unread, because a collector fails, is not gone.
      - record: roce:rdma_port_lost
        expr: |-
          (max_over_time(roce_rdma_port_up[1d]) == 1 unless on (instance, rdma_device, port) roce_rdma_port_up == 1)
          and on (instance) (roce_up == 1)
          unless on (instance, rdma_device, port) (
            (max_over_time(roce_rdma_port_up[1d]) unless on (instance, rdma_device, port) roce_rdma_port_up)
            and on (instance) roce_collector_success{collector=~"rdma|interfaces|counters"} == 0)

      - alert: RoCEPFCStorm
        expr: |-
          roce:storm{cause="time"}
        for: 1m
        labels: {severity: critical, cause: time}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} {{ if eq $labels.pause "sent" }}pauses its neighbour{{ else }}is paused{{ end }}
            {{ $value | humanizePercentage }} of the time{{ with $labels.priority }} on priority {{ . }}{{ end }}
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocepfcstorm

      - alert: RoCEPFCStorm
        expr: |-
          roce:storm{cause="frames"}
        for: 1m
        labels: {severity: critical, cause: frames}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} {{ if eq $labels.pause "sent" }}pauses its neighbour{{ else }}is paused{{ end }}
            with {{ $value | humanize }} frames a second, and its RoCE traffic has collapsed
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocepfcstorm

      - alert: RoCEPFCStorm
        expr: |-
          roce:storm{cause="nic"}
        labels: {severity: critical, cause: nic}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} paused its neighbour for so long that the NIC gave up
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocepfcstorm

      - alert: RoCEPFCStorm
        expr: |-
          roce:storm{cause="watchdog"}
        labels: {severity: critical, cause: watchdog}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} had queue {{ $labels.queue }} stalled, and the PFC watchdog fired
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocepfcstorm

      # increase() needs two samples, so the old count of a port that has just appeared is no discard.
      - alert: RoCENoBufferDiscards
        expr: |-
          increase(roce_no_buffer_discards_total{class="roce"}[10m]) > 0
          or (increase(roce_no_buffer_discards_total{class="all"}[10m]) > 0 and on (instance, interface) roce:pfc_on)
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} drops lossless traffic at {{ $labels.direction }} for lack of buffer
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocenobufferdiscards

      - alert: RoCEPauseSustained
        expr: |-
          roce:paused:ratio > scalar(max(roce:threshold{name="sustained_ratio"}))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} {{ if eq $labels.pause "sent" }}pauses its neighbour{{ else }}is paused{{ end }}
            {{ $value | humanizePercentage }} of the time{{ with $labels.priority }} on priority {{ . }}{{ end }}
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocepausesustained

      - alert: RoCEPauseFrameRateHigh
        expr: |-
          roce:pause_frames:stopping
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} {{ if eq $labels.pause "sent" }}pauses its neighbour{{ else }}is paused{{ end }}
            with {{ $value | humanize }} frames a second, which could stop the link
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocepauseframeratehigh

      - alert: RoCEPauseUnitWrong
        expr: |-
          roce:pause_seconds:rate > scalar(max(roce:threshold{name="implausible_ratio"}))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} reports {{ $value | humanizePercentage }} of the time paused, so the unit of its counter is wrong
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocepauseunitwrong

      - alert: RoCENICStormWarning
        expr: |-
          increase(roce_pause_storm_events_total{level="warning"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} paused its neighbour for long enough that the NIC warned of a storm
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocenicstormwarning

      - alert: RoCEGlobalPause
        expr: |-
          (rate(roce_global_pause_received_frames_total[2m]) or irate(roce_global_pause_received_frames_total[10m]))
          > scalar(max(roce:threshold{name="global_pause_per_second"}))
        for: 5m
        labels: {severity: warning, pause: received}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} is stopped by 802.3x pause, which halts every priority
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#roceglobalpause

      - alert: RoCEGlobalPause
        expr: |-
          (rate(roce_global_pause_sent_frames_total[2m]) or irate(roce_global_pause_sent_frames_total[10m]))
          > scalar(max(roce:threshold{name="global_pause_per_second"}))
        for: 5m
        labels: {severity: warning, pause: sent}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} stops its neighbour with 802.3x pause, which halts every priority
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#roceglobalpause

      # Pause is sent where traffic enters and marks are made where it leaves, so the marks of the
      # whole switch count. A stalled queue sends nothing that could be marked.
      - alert: RoCEPauseWithoutECN
        expr: |-
          (roce:paused:ratio{pause="sent"} > scalar(max(roce:threshold{name="sustained_ratio"})) or roce:pause_frames:stopping{pause="sent"})
          and on (instance) roce_device_info{device_type="switch"}
          and on (instance) sum by (instance) (rate(roce_ecn_marked_packets_total[10m])) == 0
          unless on (instance) roce:storm{pause="received"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} pauses its neighbour, yet the switch marks no packet with ECN
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocepausewithoutecn

      - alert: RoCECNPsIgnored
        expr: |-
          (rate(roce_cnp_ignored_packets_total[2m]) or irate(roce_cnp_ignored_packets_total[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} ({{ $labels.rdma_device }}) ignores CNPs, so it does not slow down under congestion
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocecnpsignored

      - alert: RoCERetransmits
        expr: |-
          sum without (event) (
            rate(roce_rdma_transport_events_total{event=~"retransmit|ack_timeout|retries_exceeded"}[2m])
            or irate(roce_rdma_transport_events_total{event=~"retransmit|ack_timeout|retries_exceeded"}[10m])
          ) > scalar(max(roce:threshold{name="retransmits_per_second"}))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} ({{ $labels.rdma_device }}) retransmits {{ $value | humanize }} times a second
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#roceretransmits

      - alert: RoCEOutOfSequence
        expr: |-
          sum without (event) (
            rate(roce_rdma_transport_events_total{event=~"out_of_sequence|sequence_nak|implied_nak"}[2m])
            or irate(roce_rdma_transport_events_total{event=~"out_of_sequence|sequence_nak|implied_nak"}[10m])
          ) > scalar(max(roce:threshold{name="out_of_sequence_per_second"}))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} ({{ $labels.rdma_device }}) sees packets out of sequence {{ $value | humanize }} times a second
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#roceoutofsequence

      - alert: RoCELinkErrors
        expr: |-
          3600 * (rate(roce_link_errors_total[5m]) or irate(roce_link_errors_total[10m]))
          > scalar(max(roce:threshold{name="link_errors_per_hour"}))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} has {{ $value | humanize }} {{ $labels.kind }} errors an hour
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocelinkerrors

      - alert: RoCELinkFlapping
        expr: |-
          round(increase(roce_link_down_events_total[15m])) > scalar(max(roce:threshold{name="link_flaps"}))
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} went down about {{ $value }} times in 15 minutes
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocelinkflapping

      - alert: RoCERDMADeviceDown
        expr: |-
          roce:rdma_port_lost and on (instance) roce_rdma_expected == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} ({{ $labels.rdma_device }}) has lost RDMA, on a host that is expected to use it
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocerdmadevicedown

      - alert: RoCERDMADeviceDown
        expr: |-
          roce:rdma_port_lost unless on (instance) roce_rdma_expected == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} ({{ $labels.rdma_device }}) has lost RDMA
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocerdmadevicedown

      # Summed for the host, since standby uplinks idle. A count of all states includes the one queue
      # pair that every idle port has. A host without an active RDMA port has none connected either.
      # An active device whose queue pairs were not read may be the one that has them.
      - alert: RoCENoQueuePairs
        expr: |-
          roce_rdma_expected == 1 and on (instance) (
            sum by (instance) (
              roce_rdma_queue_pairs{state="rts"} or ignoring (state) clamp_min(roce_rdma_queue_pairs{state="all"} - 1, 0)) == 0
            unless on (instance) (roce_rdma_port_up == 1 unless on (instance, rdma_device) roce_rdma_queue_pairs{state=~"rts|all"})
            or on (instance) (roce_up == 1 unless on (instance) (roce_rdma_port_up == 1 or roce_collector_success{collector=~"rdma|interfaces|counters"} == 0))
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.instance }} is expected to use RDMA but has no connected queue pair; its traffic may have fallen back to TCP
          runbook: docs/runbook.md#rocenoqueuepairs

      - alert: RoCETargetDown
        expr: |-
          roce_up == 0 or (up == 0 and on (job, instance) last_over_time(roce_up[1d]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} cannot be read, so none of its ports is watched
            (reason: {{ with printf "roce_scrape_error{instance=%q}" $labels.instance | query }}{{ . | first | label "reason" }}{{ else }}the exporter does not answer{{ end }})
          runbook: docs/runbook.md#rocetargetdown

      - alert: RoCECollectorFailing
        expr: |-
          roce_collector_success == 0 and on (instance) roce_up == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} answers, but its collector {{ $labels.collector }} fails and some metrics are missing
          runbook: docs/runbook.md#rocecollectorfailing

      - alert: RoCEConfigReloadFailed
        expr: |-
          roce_exporter_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            The exporter at {{ $labels.instance }} runs with an old configuration, because the new one has errors
          runbook: docs/runbook.md#roceconfigreloadfailed

      # The rest rests on the diagnosis at /fabric/metrics. Its findings take the device as their
      # instance, so that Alertmanager can match them with the alerts above.
      # A NIC's or watchdog's event alerts for ten minutes. Its port stays tied to the origin for as
      # long, or it would page by itself once the storm is over.
      - record: roce:finding
        expr: |-
          max without (device) (label_replace(
            max without (instance) (roce_fabric_finding), "instance", "$1", "device", "(.*)"))
      - record: roce:victim
        expr: |-
          max without (device) (label_replace(
            max without (instance) (roce_fabric_victim), "instance", "$1", "device", "(.*)"))
          or (
            max without (device) (label_replace(
              max without (instance) (last_over_time(roce_fabric_victim[10m])), "instance", "$1", "device", "(.*)"))
            and on (instance, interface) roce:storm{cause=~"nic|watchdog"})
      # A pause tree pages only if some port in it would: milder pause is left to RoCEPauseSustained.
      - record: roce:storm_origin
        expr: |-
          roce:finding{kind="deadlock_suspected"}
          or roce:finding{kind="storm"} and on (instance, interface) (
            roce:storm
            or label_replace(label_replace(
              group by (origin_device, origin_interface) (roce:victim and on (instance, interface) roce:storm),
              "instance", "$1", "origin_device", "(.*)"), "interface", "$1", "origin_interface", "(.*)")
          )
          or last_over_time(roce:finding{kind="storm"}[10m]) and on (instance, interface) (
            roce:storm{cause=~"nic|watchdog"}
            or label_replace(label_replace(
              group by (origin_device, origin_interface) (roce:victim and on (instance, interface) roce:storm{cause=~"nic|watchdog"}),
              "instance", "$1", "origin_device", "(.*)"), "interface", "$1", "origin_interface", "(.*)")
          )

      - alert: RoCEStormOrigin
        expr: |-
          roce:storm_origin{kind="storm"}
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} is where a pause storm starts{{ with $labels.priority }} on priority {{ . }}{{ end }}
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocestormorigin

      - alert: RoCEDeadlockSuspected
        expr: |-
          roce:storm_origin{kind="deadlock_suspected"}
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} is in a cycle of stalled queues, which may be a PFC deadlock
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocedeadlocksuspected

      # Not for people: it lets Alertmanager hold back a victim's page while the origin's is out.
      - alert: RoCEStormVictim
        expr: |-
          roce:victim and on (origin_device, origin_interface) label_replace(label_replace(
            roce:storm_origin, "origin_device", "$1", "instance", "(.*)"), "origin_interface", "$1", "interface", "(.*)")
        labels: {severity: none}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} suffers from the storm that starts at {{ $labels.origin_device }} {{ $labels.origin_interface }}
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocestormvictim

      - alert: RoCELinkMismatch
        expr: |-
          roce:finding{kind=~"mismatch|wrong_class"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.interface }} {{ if eq $labels.kind "mismatch" }}is configured differently from the other end of its link{{ else }}sends RDMA traffic outside the lossless class{{ end }}
            (neighbour: {{ with printf "roce:neighbor{instance=%q,interface=%q}" $labels.instance $labels.interface | query }}{{ . | first | label "peer" }}{{ else }}unknown{{ end }})
          runbook: docs/runbook.md#rocelinkmismatch

      - alert: RoCEDiagnosisUnavailable
        expr: |-
          roce_fabric_diagnosis_success == 0 or (up == 0 and on (job, instance) last_over_time(roce_fabric_diagnosis_success[1d]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} gives no diagnosis, so a storm would page once for each port
          runbook: docs/runbook.md#rocediagnosisunavailable
