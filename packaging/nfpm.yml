# Read by packaging/dist, which runs nfpm in a folder that holds the sources below.
name: roce-exporter # Debian allows no underscore
version: ${VERSION}
arch: ${GOARCH}
section: net
priority: optional
maintainer: ${MAINTAINER}
license: Apache-2.0
description: |-
  Prometheus exporter for RoCE fabrics
  Reads PFC pause, ECN, CNPs, buffers and discards from switches, ESXi hosts
  and Linux NICs. Includes Grafana dashboards and Prometheus alert rules.

contents:
  - {src: roce_exporter, dst: /usr/bin/roce_exporter}
  - {src: roce_exporter.service, dst: /usr/lib/systemd/system/roce_exporter.service}
  - {src: roce_exporter.default, dst: /etc/default/roce_exporter, type: config|noreplace, file_info: {mode: 0640}}
  # Secrets live here, so only root and the service may look.
  - {dst: /etc/roce_exporter, type: dir, file_info: {mode: 0750, group: roce_exporter}}
  - {src: config.yml, dst: /etc/roce_exporter/config.yml, type: config|noreplace, file_info: {mode: 0640, group: roce_exporter}}
  - {src: dashboards, dst: /usr/share/roce_exporter, type: tree}
  - {src: docs, dst: /usr/share/doc/roce-exporter/docs, type: tree}
  - {dst: /usr/share/doc/roce-exporter, type: dir}
  - {src: README.md, dst: /usr/share/doc/roce-exporter/README.md}
  - {src: CONTRIBUTING.md, dst: /usr/share/doc/roce-exporter/CONTRIBUTING.md}
  - {src: LICENSE, dst: /usr/share/doc/roce-exporter/LICENSE}
  - {src: LICENSE.libraries, dst: /usr/share/doc/roce-exporter/LICENSE.libraries}

scripts:
  preinstall: scripts/preinstall
  postinstall: scripts/postinstall
  preremove: scripts/preremove
  postremove: scripts/postremove

deb:
  predepends: [passwd]
rpm:
  buildhost: localhost
overrides:
  rpm:
    depends: [/usr/sbin/useradd]
