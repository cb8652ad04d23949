#!/bin/sh
# The faults that change a machine's settings. Run it only as root in a throwaway guest, from a folder that
# holds xio and the planted programs: it FORMATS the disk given, and needs cgroup v2, netem, dm and overlayfs.
set -x
disk=$1 groups=/sys/fs/cgroup
mount -t cgroup2 none $groups
echo '+cpu +memory +io' > $groups/cgroup.subtree_control
dmsetup create --noudevsync volume --table "0 $(blockdev --getsz "$disk") linear $disk 0"
/sbin/mke2fs -qF -t ext4 /dev/dm-0
mkdir -p /volume /merged && mount /dev/dm-0 /volume && mkdir /volume/lower /volume/upper /volume/work
head -c 48000000 /dev/zero > /volume/lower/file
mount -t overlay none -o lowerdir=/volume/lower,upperdir=/volume/upper,workdir=/volume/work /merged

# name, setting, value, command
within() {
  mkdir $groups/"$1" && echo "$3" > $groups/"$1/$2"
  sync && echo 3 > /proc/sys/vm/drop_caches
  ./xio record -o "$1.xio" -- sh -c "echo \$\$ > $groups/$1/cgroup.procs; $4"
  rmdir $groups/"$1"
}
again='for i in $(seq 10); do dd if=/merged/file of=/dev/null bs=1M 2>/dev/null; done'
within memory-strong memory.max 16M "$again"
within memory-weak memory.high 40M "$again"
within memory-enough memory.max 400M "$again"
within v2-quota cpu.max 30000 './tuning work 1 300'
within v2-iops io.max "$(cat /sys/block/dm-0/dev) riops=100" 'dd if=/merged/file of=/dev/null bs=64k count=400 iflag=direct'

mkdir $groups/container && echo 40000 > $groups/container/cpu.max
sh -c "echo \$\$ > $groups/container/cgroup.procs; exec ./tuning work 1 100000" &
./xio record -o v2-container.xio --cgroup /container --duration 3s
kill $!

/bin/ip link set lo up mtu 1500
/sbin/tc qdisc add dev lo root netem delay 20ms
./xio record -o long-path-window.xio -- ./tuning window 32768 4
/sbin/tc qdisc change dev lo root netem delay 5ms loss 3%
./xio record -o long-path-loss.xio -- ./tuning window 0 2
