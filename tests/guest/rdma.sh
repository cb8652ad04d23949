#!/usr/bin/env bash
# Plants RDMA faults on Soft-RoCE in a QEMU guest, and checks the first finding of each recording
# and capture.
# Usage, on Debian 12 as root: tests/guest/rdma.sh XIO FOLDER. The recordings are left in FOLDER/share.
set -euo pipefail
here=$(realpath "$(dirname "$0")") xio=$(realpath "$1")
mkdir -p "$2/share" && cd "$2"
[ -f initrd.cpio ] || bash "$here/build.sh"
rm -f share/*.xio && cp "$xio" share/xio
cat > share/job.sh <<'END'
cd /share
echo root:x:0:0::/:/bin/sh >/etc/passwd
/sbin/modprobe -a crc32_generic rdma_rxe rdma_ucm veth sch_netem
/bin/ip link set lo up && /bin/ip link add v0 type veth peer name v1
# These rules send traffic between two local addresses over the pair.
/bin/ip rule add pref 100 lookup local && /bin/ip rule del pref 0
for end in 0 1; do
  peer=192.0.2.$((2 - end))
  /bin/ip address add 192.0.2.$((1 + end))/24 dev v$end && /bin/ip link set v$end up
  rdma link add rxe$end type rxe netdev v$end
  echo 1 > /proc/sys/net/ipv4/conf/v$end/accept_local
  /bin/ip route add $peer dev v$end table 1$end && /bin/ip rule add pref 1$end iif lo to $peer lookup 1$end
done
record() { # name, the server's device, command
  name=$1 server=$2 && shift 2
  "$@" -x 1 -F -d $server >/dev/null &
  /usr/bin/tcpdump -Z root -i v0 -s 96 -B 16384 -w /tmp/$name.pcap udp port 4791 2>/dev/null & capture=$!
  sleep 3 && ./xio record -o $name.xio -- "$@" -x 1 -F -d rxe0 127.0.0.1
  sleep 2 && kill $capture
  wait
  cp /tmp/$name.pcap .
}
record rdma-clean rxe1 ib_write_bw -s 4096 -n 1000
record rdma-few-receives rxe1 ib_send_bw -s 64 -n 500 -r 2 -t 64
/sbin/tc qdisc add dev v0 root netem loss 5%
record rdma-loss rxe1 ib_write_bw -s 4096 -n 200 -u 14
END

LD_LIBRARY_PATH=qemu/usr/lib/x86_64-linux-gnu:qemu/lib/x86_64-linux-gnu timeout 400 qemu/usr/bin/qemu-system-x86_64 \
  -L qemu/usr/share/qemu -L qemu/usr/share/seabios -M q35 -accel tcg,thread=single -cpu max,x2apic=off -m 2G -smp 2 \
  -nodefaults -nic none -display none -serial file:console.log -no-reboot -virtfs local,path=share,mount_tag=share,security_model=none \
  -kernel kernel/boot/vmlinuz-* -initrd initrd.cpio -append 'console=ttyS0 quiet panic=-1 mitigations=off' </dev/null

check() { # recording, the rule that must come first or none, a rule that must not be found
  for file in "share/$1.xio" "share/$1.pcap"; do "$xio" diagnose "$file" --format json | python3 -c "
import json, sys
rules = [finding['rule'] for finding in json.load(sys.stdin)['findings']]
print('$1', rules)
assert '$2' in ('none', *rules[:1]) and '$3' not in rules"
  done
}
check rdma-few-receives rdma_rnr rdma_retransmits
check rdma-loss rdma_retransmits rdma_rnr
check rdma-clean none rdma_rnr
check rdma-clean none rdma_retransmits
