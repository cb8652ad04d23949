/// The kernel carries bulk data from this rate on. Less may be a job's control traffic, which goes
/// over TCP anyway.
const BULK_TCP_TRAFFIC = 100 MB/s;
/// The traffic has fallen back if the kernel carries this share of it, which is nearly all.
const FALLBACK_SHARE = 90%;

/// Traffic that is meant for RDMA goes over TCP, which is slower and takes the CPUs.
property rdma_tcp_fallback (Nic nic) {
  topic: "RDMA";
  source: """
    Bai et al., Empowering Azure Storage with RDMA (NSDI 2023); NCCL's log names its transport.
  """;
  how: """
    {% if kernel_traffic %}--set expects_rdma=true, if that traffic is meant for RDMA
    {% else %}{{ HOW_NIC }}{% endif %}
  """;
  applies:
    nic.in_use
    and count(Transfer) == 0
    and (count(nic.ports) > 0 or known(nic.tx_rdma_bytes) or surely(run.expects_rdma));

  let kernel_traffic = nic.rx_bandwidth + nic.tx_bandwidth;
      rdma_traffic = rate(nic.rx_rdma_bytes + nic.tx_rdma_bytes);
      ratio share = kernel_traffic / (kernel_traffic + rdma_traffic);
      rdma_gave_up = surely(sum_known(rate(port.gave_up) where port in nic.ports) > 0);
      // TCP may be what is wanted, unless the user says otherwise or RDMA was tried and failed.
      meant_for_rdma = run.expects_rdma ?? (if rdma_gave_up then true else unknown);
  in
  condition: kernel_traffic >= BULK_TCP_TRAFFIC and share >= FALLBACK_SHARE and meant_for_rdma;
  confidence: if known(run.expects_rdma) then 1 else 0.8;
  severity: HARMFUL_SEVERITY;
  unsized: "the same run over RDMA";
  explains: cpu_bound on Workload, cpu_bound on Host;
  title: "{{ nic }}'s traffic goes over TCP, not RDMA";
  advice: """
    The kernel moves {{ kernel_traffic }} and RDMA {{ rdma_traffic }}
    {{- ", after RDMA connections ran out of retries" if rdma_gave_up }}.
    Try: check that the ports are up and that RDMA reaches the peer:
      rdma link; ib_write_bw PEER
  """;

  test "all over TCP" {
    given nic.rx_bytes = 0, nic.tx_bytes = 20 GB, nic.rx_rdma_bytes = 0, nic.tx_rdma_bytes = 0;
    given run.duration = 10 s, run.expects_rdma = true;
    expect holds;
  }
  test "mostly RDMA" {
    given nic.rx_bytes = 0, nic.tx_bytes = 2 GB, nic.rx_rdma_bytes = 0, nic.tx_rdma_bytes = 90 GB;
    given run.duration = 10 s, run.expects_rdma = true;
    expect passes;
  }
  test "TCP may be what is wanted" {
    given nic.rx_bytes = 0, nic.tx_bytes = 20 GB, nic.rx_rdma_bytes = 0, nic.tx_rdma_bytes = 0;
    given run.duration = 10 s;
    expect not checked;
  }
}

// The same from NCCL's log, which names the transport that it picked.
property rdma_tcp_fallback (Transfer transfer) {
  topic: "RDMA";
  how: "its log, with NCCL_DEBUG=INFO";
  applies: surely(transfer.tool == "nccl-tests") and not transfer.is_loopback;

  condition: transfer.protocol == "tcp" and possibly(run.expects_rdma);
  confidence: if known(run.expects_rdma) then 1 else 0.8;

  evidence against_the_line {
    when: transfer.bandwidth < transfer.best_goodput;
    severity: 1 - transfer.bandwidth / transfer.best_goodput;
  }
  evidence log {
    severity: HARMFUL_SEVERITY;
    unsized: "the ports' rate, as --set line_rate=400Gb/s";
  }
  title: "NCCL uses sockets, not RDMA";
  advice: """
    Its bus bandwidth is {{ transfer.bandwidth }}.
    Try: if the hosts have RDMA, check that the job can see the devices and that NCCL_IB_DISABLE is
    not set:
      ibv_devinfo -l
  """;

  test "NET/Socket in the log" {
    given transfer.tool = "nccl-tests", transfer.protocol = "tcp", transfer.bandwidth = 3 GB/s;
    given run.line_rate = 200 Gb/s;
    expect holds and level == "high";
  }
}
