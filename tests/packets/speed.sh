#!/bin/bash
# Times xio and tshark's TCP analysis on about 1 GB of full-size packets, with their peak memory.
# Run it as root: unshare -n tests/packets/speed.sh XIO
set -eu
xio=$(realpath "$1")
lab=$(mktemp -d /var/tmp/xio-XXXXXX)
trap 'rm -rf "$lab"' EXIT
cd "$lab"
ip link set lo up mtu 1500 gso_max_segs 1
iperf3 -s -1 >/dev/null &
tcpdump -Z root -i lo -B 1000000 -w trace.pcap tcp 2>/dev/null & capture=$!
sleep 1
iperf3 -c 127.0.0.1 -P 4 -n 920M >/dev/null
sleep 2 && kill $capture && wait
sync trace.pcap && du -h --si trace.pcap

measure() {
  python3 -c 'import resource, subprocess, sys, time
began = time.time()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
print(f"{sys.argv[1]}: {time.time() - began:.2f} s, {peak:.0f} MB")' "$@"
}
measure "$xio" diagnose trace.pcap
measure tshark -n -r trace.pcap -o tcp.desegment_tcp_streams:false -Y tcp.analysis.flags
