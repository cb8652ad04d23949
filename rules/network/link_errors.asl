/// IEEE 802.3 allows one bad bit in 10^12, which is 0.1 a second at 100 Gb/s. This is twice that.
const ERRORS_THAT_MATTER = 0.2/s;
/// The line rate that it is for. A faster link is allowed more errors in proportion.
const ERROR_REFERENCE_RATE = 100 Gb/s;

/// One bad bit in 10^12 spoils about one full frame in 10^8. This is a hundred times that.
const BAD_FRAMES = 0.0001%;

/// The rate of bad frames, or else of bad symbols on the card's RDMA ports.
function errors_of(Nic nic) =
  rate(nic.crc_errors) ?? sum_known(rate(port.symbol_errors) where port in nic.ports);

/// CRC or symbol errors rise, or the link goes down, during the run.
property link_errors (Nic nic) {
  topic: "networks";
  source: """
    IEEE 802.3 allows one bad bit in 10^12 after correction. Corrected bits lose nothing, and are
    not counted.
  """;
  how: HOW_NIC;
  applies: nic.in_use and could_be_counted(known(errors_of(nic)));

  let errors = errors_of(nic);
      allowed_errors = ERRORS_THAT_MATTER * max(nic.line_rate / ERROR_REFERENCE_RATE ?? 1, 1);
      link_downs = rate(nic.link_downs) ?? sum_known(rate(port.link_downs) where port in nic.ports);
      goes_down = surely(link_downs > 0);
      ratio bad_ever = nic.crc_errors / (nic.crc_errors + nic.rx_packets);
  in
  condition:
    goes_down
    or (errors >= allowed_errors ?? (bad_ever >= BAD_FRAMES and nic.crc_errors >= MANY_SINCE_BOOT));
  confidence: 0.9;
  severity: HARMFUL_SEVERITY;
  unsized: "a second run on another cable";
  explains: tcp_retransmits on Connection, tcp_retransmits on nic.transfers,
    rdma_retransmits on nic.ports;
  title: "The link of {{ nic }} {{ 'goes down' if goes_down else 'corrupts frames' }}";
  advice: """
    {% if errors %}Bad frames or symbols arrive at a rate of {{ errors }}.
    {% else %}It has had {{ nic.crc_errors }} bad frames among {{ nic.rx_packets }}.{% endif %}
    Try: reseat or replace the cable and its modules, and check that both ends agree on FEC and
    MACsec:
      ethtool --show-fec {{ nic | shell }}; sudo ethtool -m {{ nic | shell }}
  """;

  test "bad frames" {
    given nic.crc_errors = 500, run.duration = 10 s;
    expect holds and level == "medium";
  }
  test "one in a minute" { given nic.crc_errors = 1, run.duration = 60 s; expect passes; }
  test "one snapshot" { given nic.crc_errors = 50 k, nic.rx_packets = 9 M; expect holds; }
  test "no counters" { given nic.rx_bytes = 1 GB, run.duration = 10 s; expect not checked; }
}
