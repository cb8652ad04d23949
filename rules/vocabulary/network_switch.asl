// A switch's ports and queues, as SONiC describes them.

/// A port of a switch, or a row of its table of buffer profiles.
entity SwitchPort {
  /// The port at the other end of its cable. One end may name the other.
  one peer: SwitchPort inverse many named_by;

  /// The name of its switch, where the ports of several are given.
  fact switch: text;
  fact speed: B/s;
  /// The default is SONiC's.
  fact mtu: B = 9100 B;
  /// In metres, as configured.
  fact cable_length: count;
  /// Buffer for what still arrives after a pause is sent.
  fact headroom: B;
  /// The pool of headroom that all ports share.
  fact shared_headroom: B;
  /// The buffer pool that its lossless priorities draw on.
  fact pool_size: B;
  /// A priority may hold this many times what is left of the pool.
  fact alpha: count;
  /// The backlog at which a lone congested priority sends a pause.
  fact pause_threshold: B = pool_size * alpha / (1 + alpha);
  /// Its lossless queues mark packets when they are congested.
  fact marks_ecn: bool;
  /// The queue length from which they do.
  fact ecn_threshold: B;

  /// Pause frames from the peer.
  counter rx_pauses: count;
  /// Pause frames to the peer.
  counter tx_pauses: count;
  /// Pause frames from the peer, in the priorities that SONiC by default does not keep lossless.
  counter lossy_rx_pauses: count;
  /// Pause frames to the peer in those priorities, which show that they were made lossless.
  counter lossy_tx_pauses: count;
  /// Packets dropped on arrival, in the priorities that SONiC keeps lossless.
  counter lossless_drops: count;
  /// What it sent in those priorities.
  counter lossless_bytes: B = sum_known(queue.bytes where queue in queues);
  /// Pauses come often enough to cover all the time, and next to nothing gets out.
  derived is_stopped: bool =
    most_paused(self, rate(rx_pauses)) >= STOPPED
    and possibly(rate(lossless_bytes) < NO_TRAFFIC * (speed ?? ASSUMED_LINE_RATE));
  derived needed_headroom: B = pfc_headroom(speed, cable_length, mtu);
}

/// A queue of a switch's port, as `Ethernet0:3`.
entity SwitchQueue {
  one port: SwitchPort inverse many queues;

  counter packets: count;
  counter bytes: B;
  counter drops: count;
  counter ecn_marks: count;
  /// The PFC watchdog holds the queue to be in a pause storm now.
  fact is_stormed: bool;
  /// How often the watchdog found a storm.
  counter storms: count;
  /// Packets that the watchdog dropped.
  counter storm_drops: count;
}
