/// A queue of a switch overflows, and drops packets that wait to go out.
property switch_queue_drops (SwitchQueue queue) {
  topic: "networks";
  source: """
    The switch's own count for each queue. One packet in a thousand is enough to hold TCP or RDMA
    down.
  """;
  how: HOW_SWITCH;
  applies: surely(queue.drops + queue.packets > 0);

  let ratio lost = queue.drops / (queue.drops + queue.packets);
      is_timed = known(rate(queue.drops));
  in
  condition:
    lost >= DROPPED and (rate(queue.drops) >= STRAY_DROPS ?? queue.drops >= MANY_SINCE_BOOT);
  confidence: if is_timed then 0.9 else 0.6;
  severity: UNSIZED_SEVERITY;
  unsized: "the senders' own rates";
  explains: tcp_retransmits on Connection, rdma_retransmits on RdmaPort;
  title: "Queue {{ queue }} drops {{ lost }} of its packets";
  advice: """
    More arrives for the port than it can send, at least in bursts.
    Try: spread the senders over more ports, mark packets with ECN before the queue fills, or give
    the queue more buffer.
  """;

  test "many senders into one port" {
    given queue.packets = 9 M, queue.drops = 1 M, run.duration = 10 s;
    expect holds and lost == 10%;
  }
  test "a few since boot" { given queue.packets = 900, queue.drops = 30; expect passes; }
  test "an unused queue" { given queue.packets = 0, queue.drops = 0; expect does not apply; }
}
