// RDMA that is set up to give less than it could.

const BEST_RDMA_MTU = 4096 B;

/// The RDMA MTU is below 4096 B, so more of the line goes to headers. That costs only when the line is full.
property rdma_small_mtu (Transfer t) {
  topic: "RDMA";
  source: "RoCEv2 adds 82 B to each packet: 92.6% of the line is payload at 1024 B, and 98% at 4096 B.";
  how: "the output of ib_write_bw with its banner, or of ibv_devinfo";
  applies: t.protocol == "rdma" and known(t.one_way) and not t.is_loopback ?? false;

  let best = min(BEST_RDMA_MTU, t.message_size ?? BEST_RDMA_MTU);
      better = if t.link_layer == "InfiniBand" ?? false then infiniband_efficiency(best) else roce_efficiency(best);
      ratio wasted = 1 - t.efficiency / better;
  in
  condition: t.mtu < best;
  confidence: 1;
  evidence full_line { when: holds(line_rate_bound, t); severity: wasted; gain: speedup(wasted); lifts: line_rate; }
  evidence setting { severity: min(wasted, 0.09); unsized: "the line rate, as --set line_rate=100Gb/s: with room on the line it costs nothing"; }
  title: "An RDMA MTU of {{ t.mtu }} leaves {{ t.efficiency }} of the line for data";
  advice: """
    At {{ best }} it would carry {{ wasted }} more.
    Try: raise the MTU to 4200 or more on both hosts and on every switch between them:
      sudo ip link set DEVICE mtu 4200
  """;

  test "1024 B on a full line" {
    given t.protocol = "rdma", t.mtu = 1024 B, t.bandwidth = 92.57 Gb/s, run.line_rate = 100 Gb/s;
    expect holds and near(severity, 5.6%, 1%);
  }
  test "messages that fit a packet" { given t.protocol = "rdma", t.mtu = 1024 B, t.message_size = 512 B, t.bandwidth = 20 Gb/s; expect passes; }
  test "no MTU" { given t.protocol = "rdma", t.bandwidth = 20 Gb/s; expect not checked; }
}

property rdma_small_mtu (RdmaPort p) {
  topic: "RDMA";
  how: "the output of ibv_devinfo";
  applies: count(p.transfers) == 0 and known(p.max_mtu) and (p.is_up ?? true);

  let ratio wasted = 1 - roce_efficiency(p.mtu) / roce_efficiency(p.max_mtu); in
  condition: p.mtu < p.max_mtu;
  confidence: 1;
  severity: min(wasted, 0.09);
  unsized: "a benchmark that fills the line: so far this is a risk, and no fault";
  title: "{{ p }} has an RDMA MTU of {{ p.mtu }}, and could have {{ p.max_mtu }}";
  advice: """
    Large messages on a full line would gain {{ wasted }}.
    Try: raise the MTU to 4200 or more on both hosts and on every switch between them.
  """;

  test "a port at 1024 B" { given p.mtu = 1024 B, p.max_mtu = 4096 B; expect holds and level == "low"; }
}

/// Traffic that is meant for RDMA goes over TCP, which is slower and takes the CPUs.
property rdma_tcp_fallback (Nic n) {
  topic: "RDMA";
  source: "Bai et al., Empowering Azure Storage with RDMA (NSDI 2023); NCCL's log names its transport.";
  how: "{% if kernel %}--set expects_rdma=true, if that traffic is meant for RDMA{% else %}{{ HOW_NIC }}{% endif %}";
  applies: n.in_use and count(Transfer) == 0 and (count(n.ports) > 0 or known(n.tx_rdma_bytes) or (run.expects_rdma ?? false));

  let kernel = n.rx_bandwidth + n.tx_bandwidth;
      rdma = rate(n.rx_rdma_bytes + n.tx_rdma_bytes);
      ratio share = kernel / (kernel + rdma);
      gave_up = sum_known(rate(p.gave_up) where p in n.ports) > 0 ?? false;
  in
  condition: kernel >= 100 MB/s and share >= 90% and (run.expects_rdma ?? (if gave_up then true else unknown));
  confidence: if known(run.expects_rdma) then 1 else 0.8;
  severity: 0.29;
  unsized: "the same run over RDMA";
  explains: cpu_bound on Workload, cpu_bound on Host;
  title: "{{ n }}'s traffic goes over TCP, not RDMA";
  advice: """
    The kernel moves {{ kernel }} and RDMA {{ rdma }}{{ ", after RDMA connections ran out of retries" if gave_up }}.
    Try: check that the ports are up and that RDMA reaches the peer:
      rdma link; ib_write_bw PEER
  """;

  test "all over TCP" {
    given n.rx_bytes = 0, n.tx_bytes = 20 GB, n.rx_rdma_bytes = 0, n.tx_rdma_bytes = 0, run.duration = 10 s, run.expects_rdma = true;
    expect holds;
  }
  test "mostly RDMA" {
    given n.rx_bytes = 0, n.tx_bytes = 2 GB, n.rx_rdma_bytes = 0, n.tx_rdma_bytes = 90 GB, run.duration = 10 s, run.expects_rdma = true;
    expect passes;
  }
  test "TCP may be what is wanted" { given n.rx_bytes = 0, n.tx_bytes = 20 GB, n.rx_rdma_bytes = 0, n.tx_rdma_bytes = 0, run.duration = 10 s; expect not checked; }
}

property rdma_tcp_fallback (Transfer t) {
  topic: "RDMA";
  how: "its log, with NCCL_DEBUG=INFO";
  applies: (t.tool == "nccl-tests" ?? false) and not t.is_loopback;

  condition: t.protocol == "tcp" and (run.expects_rdma ?? true);
  confidence: if known(run.expects_rdma) then 1 else 0.8;
  evidence against_the_line { when: t.bandwidth < t.best_goodput; severity: 1 - t.bandwidth / t.best_goodput; }
  evidence log { severity: 0.29; unsized: "the ports' rate, as --set line_rate=400Gb/s"; }
  title: "NCCL uses sockets, not RDMA";
  advice: """
    Its bus bandwidth is {{ t.bandwidth }}.
    Try: if the hosts have RDMA, check that the job can see the devices and that NCCL_IB_DISABLE is not set:
      ibv_devinfo -l
  """;

  test "NET/Socket in the log" { given t.tool = "nccl-tests", t.protocol = "tcp", t.bandwidth = 3 GB/s, run.line_rate = 200 Gb/s; expect holds and level == "high"; }
}
