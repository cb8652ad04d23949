// What headers leave of a line's rate, and what a pause needs.

/// Preamble, gap, Ethernet header and check, IPv4, UDP, BTH and ICRC.
const ROCE_OVERHEAD = 82 B;
const INFINIBAND_OVERHEAD = 26 B;
/// IPv4 and TCP with timestamps; and Ethernet's own part.
const TCP_HEADERS = 52 B;
const ETHERNET_OVERHEAD = 38 B;
/// A pause frame asks for at most 65,535 quanta of 64 B.
const LONGEST_PAUSE = 65535 * 64 B;
const ASSUMED_LINE_RATE = 100 Gb/s;
/// Pauses are reported from this share of the time.
const PAUSED = 5%;

function roce_efficiency(float mtu) = mtu / (mtu + ROCE_OVERHEAD);
function infiniband_efficiency(float mtu) = mtu / (mtu + INFINIBAND_OVERHEAD);
function tcp_efficiency(float segment) = segment / (segment + TCP_HEADERS + ETHERNET_OVERHEAD);
/// The largest RDMA MTU that fits an interface's, less 96 B.
function rdma_mtu(float mtu) = if mtu >= 4192 B then 4096 B else if mtu >= 2144 B then 2048 B
  else if mtu >= 1120 B then 1024 B else if mtu >= 608 B then 512 B else 256 B;

/// The quanta that a peer may take to react (IEEE 802.3, 31B.3.7).
function reaction_quanta(float speed) = if speed <= 10 Gb/s then 67 else if speed <= 25 Gb/s then 80 else if speed <= 40 Gb/s then 118
  else if speed <= 50 Gb/s then 147 else if speed <= 100 Gb/s then 394 else if speed <= 200 Gb/s then 453 else 905;
/// The cable both ways at 5 ns a metre, a frame under way at each end, and the peer's reaction.
function pfc_headroom(float speed, float metres, float mtu) = 2 * metres * 5 ns * speed + 2 * mtu + 64 B * reaction_quanta(speed);
/// DCQCN's worst case (Zhu et al., SIGCOMM 2015): ECN comes first under this threshold, even if one port's backlog is spread over all.
function ecn_bound(float buffer, float ports, float headroom, float beta) = beta * (buffer - 8 * ports * headroom) / (8 * ports * (beta + 1));

test "DCQCN's own example" { expect near(ecn_bound(12 MB, 32, 22.4 kB, 8), 21.75 kB, 0.1%); }
