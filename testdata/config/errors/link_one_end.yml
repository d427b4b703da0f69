links:
  - [{device: a, interface: x}] # error: a link needs two ends
