/// A GPU's place in the machine, as `nvidia-smi topo -m` shows it.
entity GpuSlot {
  /// The CPUs that are near it.
  fact cpus: text;
  fact numa_node: count;
  /// The other GPUs that it reaches over NVLink.
  fact nvlink_peers: count;
  /// The GPUs and network cards that it reaches only through the link between sockets.
  fact far_peers: count;

  summary: """
    {{ id }}: NVLink to {{ nvlink_peers }} GPUs, {{ far_peers }} devices on another socket
    {%- if cpus %}, near CPUs {{ cpus }}{% endif %}
  """;
}
