- targets: [leaf3.example.net, "leaf4.example.net:2222"]
  labels: {rack: b2}
