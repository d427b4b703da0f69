package sonic

// A dump is the keys of one database that match a Redis glob pattern.
type dump struct{ database, keys string }

// Read at every scrape.
var (
	portTable = dump{"APPL_DB", "PORT_TABLE:*"}
	// An object's ID starts with its SAI type: 0x1 port, 0x15 queue, 0x1a priority group.
	counters = dump{"COUNTERS_DB", "COUNTERS:oid:0x1*"}
	// COUNTERS_{BUFFER_POOL,PG,PORT,QUEUE}_NAME_MAP and COUNTERS_QUEUE_TYPE_MAP.
	nameMaps   = dump{"COUNTERS_DB", "COUNTERS_[BPQ]*E_MAP"}
	watermarks = dump{"COUNTERS_DB", "PERIODIC_WATERMARKS:*"}
)

// Slow facts.
var (
	portQoS        = dump{"CONFIG_DB", "PORT_QOS_MAP|*"}
	counterPolling = dump{"CONFIG_DB", "FLEX_COUNTER_TABLE|*"}
	watchdogPorts  = dump{"CONFIG_DB", "PFC_WD|*"}
	neighbors      = dump{"APPL_DB", "LLDP_ENTRY_TABLE:*"}
	metadata       = dump{"CONFIG_DB", "DEVICE_METADATA|localhost"}
)

const (
	showVersion = "cat /etc/sonic/sonic_version.yml"
	// Sent only if the host's own database names no port, as on a multi-ASIC switch.
	listNamespaces = "ls /var/run/netns"
)

// in returns the command for the database of an ASIC's namespace, or for the
// host's if namespace is empty.
func (d dump) in(namespace string) string {
	command := "sonic-db-dump -n " + d.database + " -y -k '" + d.keys + "'"
	if namespace != "" {
		command += " --netns " + namespace
	}
	return command
}
