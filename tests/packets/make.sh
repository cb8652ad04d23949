#!/bin/bash
# Captures TCP with planted faults, at both ends of a veth pair, and has tshark count each capture.
# Run it as root: unshare -n tests/packets/make.sh. It needs tcpdump, tshark and iptables.
# The RoCE captures are those that tests/guest/rdma.sh leaves.
set -eu
cd "$(dirname "$0")"

capture() { # case
  unshare -n sleep 60 & far=$!
  sleep 0.2
  at_server() { nsenter -t $far -n "$@"; }
  ip link add near type veth peer name far netns $far
  ip address add 192.0.2.1/24 dev near && ip link set near up
  at_server ip address add 192.0.2.2/24 dev far && at_server ip link set far up
  case $1 in
  loss)
    ip link set near gso_max_segs 1
    at_server iptables -A INPUT -m length --length 1000: -m statistic --mode random --probability 0.05 -j DROP ;;
  shaper) tc qdisc add dev near root tbf rate 30mbit burst 32k latency 20ms ;;
  esac
  tcpdump -Z root -i near -s 80 -B 32768 --immediate-mode -w "$1.client.pcap" tcp 2>/dev/null & first=$!
  nsenter -t $far -n tcpdump -Z root -i any -s 96 -B 32768 --immediate-mode -w "$1.server.pcap" tcp 2>/dev/null & second=$!
  at_server python3 talk.py serve "$1" &
  sleep 0.7
  python3 talk.py call "$1"
  sleep 0.2
  kill $first $second $far
  wait
  ip link delete near 2>/dev/null || true
  editcap -F pcapng "$1.server.pcap" "$1.server.pcapng" && rm "$1.server.pcap"
  xz -f "$1.client.pcap" "$1.server.pcapng"
}

for case in clean paced requests loss small-window shaper slow-reader slow-server nagle; do capture $case; done

count() { xz -dc "$1" | tshark -r - -Y "$2" 2>/dev/null | wc -l; }
echo "# file, packets, packets with data, those sent again or out of order, zero windows" >tshark.txt
for file in *.client.pcap.xz; do
  again='tcp.len > 1 && (tcp.analysis.retransmission || tcp.analysis.out_of_order)'
  echo "$file $(count "$file" frame) $(count "$file" 'tcp.len > 1') $(count "$file" "$again") $(count "$file" tcp.analysis.zero_window)"
done >>tshark.txt
