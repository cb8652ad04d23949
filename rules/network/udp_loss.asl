/// Datagrams are lost. UDP does not send them again.
property udp_loss (Transfer transfer) {
  topic: "networks";
  source: "iperf3's count of the datagrams that the receiver missed.";
  how: "iperf3 -u, with the receiver's summary";
  applies: transfer.protocol == "udp";

  let ratio loss = transfer.lost_packets / transfer.packets;
      offered = transfer.bandwidth / (1 - min(loss, 0.999));
      overfills_line = surely(offered > transfer.best_goodput);
  in
  condition: loss >= HEAVY_LOSS and transfer.lost_packets >= SEVERAL_EVENTS;
  confidence: 1;
  severity: max(loss, NOTABLE);
  explains: cpu_bound on Workload;
  title: "{{ loss }} of the UDP datagrams are lost";
  advice: """
    Of {{ offered | bits }}, {{ transfer.bandwidth | bits }} arrives.
    {% if overfills_line %}That is more than the line can carry.
    Try: offer less, with -b.
    {% else %}
    Try: see whether the receiver's socket overflows (UdpRcvbufErrors), and if so raise -w. If not,
    the path drops them, at a slower hop, a policer, or a short queue that bursts overrun:
      nstat -z | grep -i udp; ip -s link; tc -s qdisc
    {% endif %}
  """;

  test "two in three" {
    given transfer.protocol = "udp", transfer.packets = 90 k, transfer.lost_packets = 60 k;
    expect holds and level == "high";
  }
  test "none" {
    given transfer.protocol = "udp", transfer.packets = 90 k, transfer.lost_packets = 0;
    expect passes;
  }
  test "the sender's side alone" { given transfer.protocol = "udp"; expect not checked; }
}
