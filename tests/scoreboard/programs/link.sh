#!/bin/sh
# Runs a command with an iperf3 server at 192.0.2.2, across a veth pair. Start it under `unshare -n`.
# Usage: link.sh PERCENT_LOST MEGABITS COMMAND... A rate of 0 leaves the link unshaped.
set -eu
loss=$1 rate=$2 && shift 2
rm -f out.ready && mkfifo out.ready
unshare -n sh -ec "echo > out.ready; read _ < out.ready
  ip address add 192.0.2.2/24 dev far; ip link set far up
  [ $loss = 0 ] || iptables -A INPUT -m length --length 1000: -m statistic --mode random --probability ${loss}e-2 -j DROP
  exec timeout 120 iperf3 -s -1" >/dev/null 2>&1 &
read -r _ < out.ready
ip link add name near type veth peer name far netns $!
ip address add 192.0.2.1/24 dev near && ip link set near up
[ "$loss" = 0 ] || ip link set near gso_max_segs 1
[ "$rate" = 0 ] || tc qdisc add dev near root tbf rate "${rate}mbit" burst 128k latency 20ms
echo > out.ready
until grep -q ':1451 ' /proc/$!/net/tcp /proc/$!/net/tcp6; do sleep 0.02; done
exec "$@"
