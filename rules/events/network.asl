// The names that drivers and switches give their counters, in upper or lower case. perf.asl says
// how to read these tables.

// Each metric's names are listed by driver: mlx5, bnxt_en, ice, i40e, then others.
events ethtool {
  Nic.rx_bytes = "rx_bytes";
  Nic.rx_bytes = "queue_*_rx_bytes";
  Nic.tx_bytes = "tx_bytes";
  Nic.tx_bytes = "queue_*_tx_bytes";
  Nic.rx_packets = "rx_packets";
  Nic.rx_packets = "rx_total_frames", "rx_unicast", "rx_multicast", "rx_broadcast",
    "queue_*_rx_cnt";
  Nic.tx_packets = "tx_packets";
  Nic.tx_packets = "tx_total_frames", "tx_unicast", "tx_multicast", "tx_broadcast",
    "queue_*_tx_cnt";
  Nic.rx_wire_bytes = "rx_bytes_phy", "rx_bytes.nic", "port.rx_bytes";
  Nic.tx_wire_bytes = "tx_bytes_phy", "tx_bytes.nic", "port.tx_bytes";
  Nic.rx_rdma_bytes = "rx_vport_rdma_unicast_bytes";
  Nic.tx_rdma_bytes = "tx_vport_rdma_unicast_bytes";
  Nic.loopback_bytes = "vport_loopback_bytes";

  Nic.rx_missed = "rx_out_of_buffer", "rx_total_ring_discards", "rx_missed_errors",
    "rx_drops_no_fragments", "rx_overruns";
  Nic.rx_missed = "[*]: rx_discards";
  Nic.rx_missed = "rx_dropped";
  Nic.rx_port_drops = "rx_discards_phy", "rx_stat_discard", "rx_dropped.nic", "port.rx_dropped",
    "port.rx_discards";
  Nic.crc_errors = "rx_crc_errors_phy", "rx_symbol_err_phy", "rx_fcs_err_frames",
    "rx_crc_errors.nic", "port.rx_crc_errors";
  Nic.crc_errors = "rx_crc_errors";
  Nic.link_downs = "link_down_events_phy", "link_down_events";
  // Newer ENA drivers give the sum of all causes.
  Nic.resets = "total_resets";
  Nic.resets = "tx_recover", "tx_timeout", "port.tx_timeout", "tx_timeout_count", "tx_timeouts",
    "wd_expired";

  Nic.rx_pauses = "rx_prio*_pause", "rx_global_pause", "rx_pfc_ena_frames_pri*", "rx_pause_frames",
    "rx_priority_*_xoff.nic", "link_xoff_rx.nic", "port.rx_priority_*_xoff_rx", "port.link_xoff_rx";
  Nic.rx_pauses = "rx_pause_ctrl_phy";
  Nic.tx_pauses = "tx_prio*_pause", "tx_global_pause", "tx_pfc_ena_frames_pri*", "tx_pause_frames",
    "tx_priority_*_xoff.nic", "link_xoff_tx.nic", "port.tx_priority_*_xoff_tx", "port.link_xoff_tx";
  Nic.tx_pauses = "tx_pause_ctrl_phy";
  // The drivers count these in microseconds.
  Nic.rx_paused_time = 0.000001 * "rx_prio*_pause_duration", "rx_global_pause_duration",
    "pfc_pri*_rx_duration_us";
  Nic.tx_paused_time = 0.000001 * "tx_prio*_pause_duration", "tx_global_pause_duration",
    "pfc_pri*_tx_duration_us";
  Nic.pause_storms = "tx_pause_storm_warning_events", "tx_pause_storm_error_events",
    "continuous_pause_events";
  Nic.pcie_stalls = "outbound_pci_stalled_wr_events", "outbound_pci_stalled_rd_events";
}

// Each metric's names are listed by driver: mlx5, bnxt_re, rxe, irdma, efa, ionic. InfiniBand
// counts its data in words of 4 B.
events rdma {
  RdmaPort.rx_bytes = 4 * "port_rcv_data";
  RdmaPort.rx_bytes = "rx_bytes", "ip4InOctets", "ip6InOctets", "rx_rdma_ucast_bytes";
  RdmaPort.tx_bytes = 4 * "port_xmit_data";
  RdmaPort.tx_bytes = "tx_bytes", "ip4OutOctets", "ip6OutOctets", "tx_rdma_ucast_bytes";
  RdmaPort.rx_packets = "port_rcv_packets";
  RdmaPort.rx_packets = "rx_pkts", "rcvd_pkts", "ip4InPkts", "ip6InPkts", "rx_rdma_ucast_pkts";
  RdmaPort.tx_packets = "port_xmit_packets";
  RdmaPort.tx_packets = "tx_pkts", "sent_pkts", "ip4OutPkts", "ip6OutPkts", "tx_rdma_ucast_pkts";

  RdmaPort.rnr_naks = "rnr_nak_retry_err", "rnr_naks_rcvd", "rcvd_rnr_err", "req_rx_rnr_retry_err";
  RdmaPort.no_receives = "out_of_buffer", "rx_out_of_buffer", "send_rnr_err", "resp_rx_outof_buf";
  RdmaPort.sequence_gaps = "out_of_sequence", "oos_drop_count", "out_of_seq_request",
    "resp_rx_outouf_seq";
  RdmaPort.sequence_naks = "packet_seq_err", "implied_nak_seq_err", "seq_err_naks_rcvd",
    "missing_resp", "rcvd_seq_err", "req_rx_pkt_seq_err", "req_rx_impl_nak_seq_err";
  RdmaPort.timeouts = "local_ack_timeout_err", "to_retransmits", "completer_retry_err",
    "tcpRetransSegs", "retrans_timeout_events", "tx_rdma_ack_timeout";
  RdmaPort.duplicates = "duplicate_request", "dup_req", "resp_rx_dup_request";
  RdmaPort.gave_up = "req_transport_retries_exceeded", "req_rnr_retries_exceeded",
    "max_retry_exceeded", "retry_exceeded_err", "retry_rnr_exceeded_err",
    "unresponsive_remote_events", "req_tx_retry_excd_err";
  RdmaPort.ecn_marks = "np_ecn_marked_roce_packets", "rx_ecn_marked_pkts", "RxECNMrkd",
    "rx_rdma_ecn_pkts";
  RdmaPort.cnps_sent = "np_cnp_sent", "tx_cnp_pkts", "cnpSent", "tx_rdma_cnp_pkts";
  RdmaPort.cnps_received = "rp_cnp_handled", "rp_cnp_ignored", "rx_cnp_pkts", "cnpHandled",
    "cnpIgnored", "rx_rdma_cnp_pkts";
  RdmaPort.discards = "rx_roce_discards", "tx_roce_discards", "ip4InDiscards", "ip6InDiscards",
    "rx_drops";
  RdmaPort.discards = "port_xmit_discards";
  RdmaPort.symbol_errors = "symbol_error", "port_rcv_errors";
  RdmaPort.link_downs = "link_downed", "link_error_recovery";
}

events sonic {
  SwitchPort.rx_pauses = "Rx PFC*";
  SwitchPort.tx_pauses = "Tx PFC*";
  // SONiC keeps priorities 3 and 4 lossless.
  SwitchPort.lossless_drops = "PG3", "PG4";
  SwitchPort.lossy_rx_pauses = "Rx PFC0", "Rx PFC1", "Rx PFC2", "Rx PFC5", "Rx PFC6", "Rx PFC7";
  SwitchPort.lossy_tx_pauses = "Tx PFC0", "Tx PFC1", "Tx PFC2", "Tx PFC5", "Tx PFC6", "Tx PFC7";
  SwitchQueue.packets = "Counter/pkts";
  SwitchQueue.bytes = "Counter/bytes";
  SwitchQueue.drops = "Drop/pkts";
  SwitchQueue.ecn_marks = "EcnMarked/pkts";
  SwitchQueue.storms = "storms detected";
  SwitchQueue.storm_drops = "TX DROP", "RX DROP";
}
