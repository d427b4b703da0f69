//go:build integration

package snmp

// realValues are read off the walks; of most columns, the highest value is taken.
var realValues = map[string][]string{
	"arista_eos.7150s": {
		`roce_interface_up{interface="Ethernet46"} 0`,
		`roce_port_discards_total{direction="ingress",interface="Ethernet9"} 0`,
		`roce_port_discards_total{direction="egress",interface="Ethernet9"} 0`,
		`roce_interface_speed_bytes{interface="Ethernet7"} 1.25e+09`,
		`roce_global_pause_received_frames_total{interface="Ethernet9"} 0`,
		`roce_pfc_pause_sent_frames_total{interface="Ethernet9",priority="all"} 0`,
	},
	"arista_eos.veos": {
		`roce_interface_up{interface="Ethernet3"} 1`,
		`roce_port_discards_total{direction="ingress",interface="Ethernet3"} 0`,
		`roce_port_discards_total{direction="egress",interface="Ethernet3"} 0`,
		`roce_global_pause_received_frames_total{interface="Ethernet3"} 0`,
		`roce_pfc_pause_sent_frames_total{interface="Ethernet3",priority="all"} 0`,
	},
	"cisco_nxos.n5000": {
		`roce_interface_up{interface="Ethernet1/8"} 0`,
		`roce_port_discards_total{direction="ingress",interface="Ethernet1/9"} 0`,
		`roce_port_discards_total{direction="egress",interface="Ethernet1/9"} 0`,
		`roce_interface_speed_bytes{interface="Ethernet1/9"} 1.25e+09`,
		`roce_global_pause_received_frames_total{interface="Ethernet1/9"} 0`,
	},
	"cisco_nxos.n93180": {
		`roce_interface_up{interface="Ethernet1/9"} 0`,
		`roce_port_discards_total{direction="ingress",interface="Ethernet1/9"} 0`,
		`roce_port_discards_total{direction="egress",interface="Ethernet1/9"} 0`,
		`roce_interface_speed_bytes{interface="Ethernet1/54"} 1.25e+10`,
	},
	"cumulus.4.2.1": {
		`roce_interface_up{interface="swp55"} 0`,
	},
	"cumulus.5.9.2": {
		`roce_interface_up{interface="swp9"} 0`,
		`roce_port_discards_total{direction="ingress",interface="swp63"} 1.0178787e+07`,
		`roce_port_discards_total{direction="egress",interface="swp9"} 0`,
		`roce_interface_speed_bytes{interface="swp64"} 2.5e+10`,
		`roce_pfc_pause_received_frames_total{interface="swp9",priority="3"} 0`,
		`roce_queue_sent_packets_total{class="roce",interface="swp9",queue="tc3"} 0`,
		`roce_no_buffer_discards_total{class="lossy",direction="egress",interface="swp9",queue="tc0"} 0`,
	},
	"dell_os10.if": {
		`roce_neighbor_info{interface="ethernet1/1/25",neighbor="peer-2",neighbor_chassis="02:00:00:00:00:02",neighbor_interface="ethernet1/1/25",source="lldp"} 1`,
		`roce_interface_up{interface="ethernet1/1/9"} 0`,
		`roce_port_discards_total{direction="ingress",interface="ethernet1/1/9"} 0`,
		`roce_port_discards_total{direction="egress",interface="ethernet1/1/9"} 0`,
		`roce_interface_speed_bytes{interface="ethernet1/1/26"} 1.25e+10`,
	},
	"h3c_comware.7.1.075": {
		`roce_interface_up{interface="Ten-GigabitEthernet2/1/0/8"} 0`,
		`roce_port_discards_total{direction="ingress",interface="Ten-GigabitEthernet2/1/0/8"} 0`,
		`roce_port_discards_total{direction="egress",interface="Ten-GigabitEthernet1/0/0/3"} 18597`,
		`roce_interface_speed_bytes{interface="Ten-GigabitEthernet2/1/0/8"} 1.25e+09`,
		`roce_global_pause_received_frames_total{interface="Ten-GigabitEthernet2/1/0/8"} 0`,
	},
	"huawei_ce.ce12804": {
		`roce_interface_up{interface="40GE2/1/0/9"} 0`,
		`roce_port_discards_total{direction="ingress",interface="40GE2/1/0/9"} 0`,
		`roce_port_discards_total{direction="egress",interface="40GE2/1/0/9"} 0`,
		`roce_interface_speed_bytes{interface="40GE2/1/0/9"} 5e+09`,
	},
	"junos.mx960": {
		`roce_interface_up{interface="xe-1/3/0"} 0`,
		`roce_port_discards_total{direction="ingress",interface="xe-1/3/1"} 0`,
		`roce_port_discards_total{direction="egress",interface="ge-0/0/8"} 3.209460318e+09`,
		`roce_interface_speed_bytes{interface="xe-1/3/1"} 1.25e+09`,
		`roce_global_pause_received_frames_total{interface="ge-1/1/9"} 113257`,
		`roce_no_buffer_discards_total{class="lossy",direction="egress",interface="ge-0/0/8",queue="tc0"} 20105`,
		`roce_queue_sent_bytes_total{class="roce",interface="xe-0/2/0",queue="tc3"} 4.94387218978e+11`,
	},
	"junos.qfx5100": {
		`roce_interface_up{interface="xe-0/0/5"} 1`,
		`roce_port_discards_total{direction="ingress",interface="xe-0/0/5"} 0`,
		`roce_port_discards_total{direction="egress",interface="xe-0/0/5"} 0`,
		`roce_interface_speed_bytes{interface="xe-0/0/5"} 1.25e+09`,
	},
	"onyx.snmpwalk.sn2100": {
		`roce_interface_up{interface="Eth1/8/4"} 0`,
		`roce_port_discards_total{direction="ingress",interface="Eth1/9"} 0`,
		`roce_port_discards_total{direction="egress",interface="Eth1/13/4"} 6.15513431e+08`,
		`roce_interface_speed_bytes{interface="Eth1/16"} 1.25e+10`,
	},
}
