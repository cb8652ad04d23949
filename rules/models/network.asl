// What headers leave of a line's rate, and what a pause needs.

const HOW_NIC = "two snapshots of ethtool -S and their duration, or xio diagnose -- COMMAND";
const HOW_RDMA = "two snapshots of rdma statistic and their duration, or xio diagnose -- COMMAND";
const HOW_SWITCH = "two snapshots of SONiC's show pfc counters, and their duration";
const HOW_FLOWS = "the application's timestamps, as a CSV of posted,completed,polled";

/// A rule about a card's counter applies if the card has that counter. With saved files it applies
/// anyway, so that the report can ask for it. A recording already holds all that the driver has.
function could_be_counted(bool is_counted) = is_counted or not known(run.recorded_time);

/// The line that an application's flows share. They do not name their port, so the fastest counts.
function fastest_line_rate() = run.line_rate ?? max_known(nic.line_rate where nic in Nic);
function all_flows_bandwidth() = sum_known(flow.bandwidth where flow in Flow);

// Headers

/// On each RoCEv2 packet: preamble, gap, Ethernet header and check, IPv4, UDP, BTH and ICRC.
const ROCE_OVERHEAD = 82 B;
/// On each InfiniBand packet: the local and transport headers, and two checks.
const INFINIBAND_OVERHEAD = 26 B;
/// IPv4, and TCP with timestamps.
const TCP_HEADERS = 52 B;
/// On each Ethernet frame: preamble, gap, header and check.
const ETHERNET_OVERHEAD = 38 B;
/// The preamble and the gap alone, which a port's byte counters leave out.
const PREAMBLE_AND_GAP = 20 B;
/// The largest MTU that InfiniBand and RoCE define.
const BEST_RDMA_MTU = 4096 B;
/// What Linux keeps back from an interface's MTU for RoCE's headers.
const ROCE_MTU_RESERVE = 96 B;

// The share of the line that is payload, in packets of this size.
function roce_efficiency(float mtu) = mtu / (mtu + ROCE_OVERHEAD);
function infiniband_efficiency(float mtu) = mtu / (mtu + INFINIBAND_OVERHEAD);
function tcp_efficiency(float segment) = segment / (segment + TCP_HEADERS + ETHERNET_OVERHEAD);
function rdma_efficiency(Transfer transfer, float mtu) =
  if surely(transfer.link_layer == "InfiniBand") then infiniband_efficiency(mtu)
  else roce_efficiency(mtu);

/// The largest RDMA MTU that fits an interface's MTU.
function rdma_mtu(float interface_mtu) =
  if interface_mtu >= 4096 B + ROCE_MTU_RESERVE then 4096 B
  else if interface_mtu >= 2048 B + ROCE_MTU_RESERVE then 2048 B
  else if interface_mtu >= 1024 B + ROCE_MTU_RESERVE then 1024 B
  else if interface_mtu >= 512 B + ROCE_MTU_RESERVE then 512 B
  else 256 B;

// Pauses

/// Pauses are measured in quanta of 512 bit times (IEEE 802.3, annex 31B).
const PAUSE_QUANTUM = 64 B;
/// A pause frame asks for at most 65,535 quanta.
const LONGEST_PAUSE = 65535 * PAUSE_QUANTUM;
/// The rate of a port whose own is unknown, chosen as a common one for RDMA.
const ASSUMED_LINE_RATE = 100 Gb/s;
/// Pauses are reported from this share of the time. No source gives a threshold, and brief pauses
/// are flow control at work.
const PAUSED = 5%;
/// A pause may be ended early, and the frame that ends it may be counted too. So the bound that
/// frames give is taken to overstate the time by this factor.
const PAUSE_BOUND_EXCESS = 2;
/// A signal takes this long over a metre of cable, at two thirds of the speed of light.
const CABLE_DELAY_PER_METRE = 5 ns;
/// Priority flow control has this many priorities (IEEE 802.1Qbb).
const PFC_PRIORITIES = 8;

/// The largest share of the time for which pause frames at this rate can stop a port.
function paused_at_most(float frame_rate, float line_rate) =
  min(frame_rate * LONGEST_PAUSE / (line_rate ?? ASSUMED_LINE_RATE), 1);
/// The same for a port of a switch.
function most_paused(SwitchPort port, float frame_rate) =
  paused_at_most(frame_rate, port.speed ?? run.line_rate);
/// Whether such an upper bound is high enough to report.
function bound_shows_pauses(ratio upper_bound) = upper_bound >= PAUSE_BOUND_EXCESS * PAUSED;

/// The quanta that a peer may take to react to a pause (IEEE 802.3, 31B.3.7).
function reaction_quanta(float speed) =
  if speed <= 10 Gb/s then 67
  else if speed <= 25 Gb/s then 80
  else if speed <= 40 Gb/s then 118
  else if speed <= 50 Gb/s then 147
  else if speed <= 100 Gb/s then 394
  else if speed <= 200 Gb/s then 453
  else 905;

/// What still arrives after a pause is sent: the data on the cable both ways, a frame under way at
/// each end, and what the peer sends while it reacts.
function pfc_headroom(float speed, float metres, float mtu) =
  2 * metres * CABLE_DELAY_PER_METRE * speed + 2 * mtu + PAUSE_QUANTUM * reaction_quanta(speed);

/// With an ECN threshold under this, marks come before pauses even if one port's backlog is spread
/// over all ports. It is DCQCN's worst case (Zhu et al., SIGCOMM 2015), and `beta` is that paper's
/// factor for the dynamic pause threshold.
function ecn_bound(float buffer, float ports, float headroom, float beta) =
  beta * (buffer - PFC_PRIORITIES * ports * headroom) / (PFC_PRIORITIES * ports * (beta + 1));

test "DCQCN's own example" { expect near(ecn_bound(12 MB, 32, 22.4 kB, 8), 21.75 kB, 0.1%); }
