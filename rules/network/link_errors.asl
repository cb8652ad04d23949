/// A healthy link has a bad frame now and then.
const ERRORS_THAT_MATTER = 0.2/s;

/// CRC or symbol errors rise, or the link goes down, during the run.
property link_errors (Nic n) {
  topic: "networks";
  source: "IEEE 802.3 allows one bad bit in 10^12 after correction. Corrected bits lose nothing, and are not counted.";
  how: HOW_NIC;
  applies: n.in_use and (known(errors_of(n)) or not known(run.recorded_time));

  let errors = errors_of(n);
      downs = rate(n.link_downs) ?? sum_known(rate(p.link_downs) where p in n.ports);
  in
  condition: errors >= ERRORS_THAT_MATTER * max((n.line_rate ?? 100 Gb/s) / 100 Gb/s, 1) or (downs > 0 ?? false);
  confidence: 0.9;
  severity: 0.29;
  unsized: "a second run on another cable";
  explains: tcp_retransmits on Connection, tcp_retransmits on n.transfers, rdma_retransmits on n.ports;
  title: "The link of {{ n }} {{ 'goes down' if downs and downs | number > 0 else 'corrupts frames' }}";
  advice: """
    {% if errors %}It sees {{ errors }} bad frames or symbols.{% endif %}
    Try: reseat or replace the cable and its modules, and check that both ends agree on FEC and MACsec:
      ethtool --show-fec {{ n | shell }}; sudo ethtool -m {{ n | shell }}
  """;

  test "bad frames" { given n.crc_errors = 500, run.duration = 10 s; expect holds and level == "medium"; }
  test "one in a minute" { given n.crc_errors = 1, run.duration = 60 s; expect passes; }
  test "no counters" { given n.rx_bytes = 1 GB, run.duration = 10 s; expect not checked; }
}

function errors_of(Nic n) = rate(n.crc_errors) ?? sum_known(rate(p.symbol_errors) where p in n.ports);
