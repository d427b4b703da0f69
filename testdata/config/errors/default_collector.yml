defaults:
  collectors: {lldb: false} # error: no platform has a collector "lldb"
