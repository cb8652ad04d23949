#!/usr/bin/env bash
# Checks xio in a two-node QEMU guest with emulated NVMe drives, against QEMU's own trace.
# Usage, on Debian 12 as root: tests/guest/run.sh XIO FOLDER. It unpacks what it needs into FOLDER.
set -euo pipefail
here=$(realpath "$(dirname "$0")") xio=$(realpath "$1")
mkdir -p "$2/share" && cd "$2"
[ -f initrd.cpio ] || bash "$here/build.sh"
rm -f share/*.xio doorbells.trace
cp "$xio" share/xio && cp "$here/job.sh" share/job.sh

LD_LIBRARY_PATH=qemu/usr/lib/x86_64-linux-gnu:qemu/lib/x86_64-linux-gnu timeout 400 qemu/usr/bin/qemu-system-x86_64 \
  -L qemu/usr/share/qemu -L qemu/usr/share/seabios -M q35 -accel tcg,thread=single -cpu max,x2apic=off -m 2G -smp 2,sockets=2 \
  -nodefaults -nic none -display none -serial file:console.log -no-reboot \
  -object memory-backend-ram,id=m0,size=1G -numa node,nodeid=0,cpus=0,memdev=m0 \
  -object memory-backend-ram,id=m1,size=1G -numa node,nodeid=1,cpus=1,memdev=m1 -numa dist,src=0,dst=1,val=21 \
  -virtfs local,path=share,mount_tag=share,security_model=none \
  -device pxb-pcie,id=bus1,bus_nr=128,numa_node=1,bus=pcie.0 -device pcie-root-port,id=port1,bus=bus1,chassis=1 \
  -drive if=none,id=open,driver=null-co,size=1G,read-zeroes=on -device nvme,bus=port1,drive=open,serial=open,dbcs=off \
  -device pxb-pcie,id=bus0,bus_nr=64,numa_node=0,bus=pcie.0 -device pcie-root-port,id=port0,bus=bus0,chassis=2 \
  -drive if=none,id=rated,driver=null-co,size=1G,throttling.iops-total=200 -device nvme,bus=port0,drive=rated,serial=rated,dbcs=off \
  -D doorbells.trace -trace 'pci_nvme_mmio_doorbell_*' -trace pci_nvme_getfeat \
  -kernel kernel/boot/vmlinuz-* -initrd initrd.cpio -append 'console=ttyS0 quiet panic=-1 mitigations=off' </dev/null

failed=0
check() { # what, expected, found
  if [ "$2" = "$3" ]; then echo "ok      $1: $3"; else echo "FAILED  $1: $3, not $2"; failed=1; fi
}
holds() { "$xio" diagnose "share/$1.xio" --format json "${@:3}" | python3 -c "import json, sys; print(any(f['rule'] == '$2' for f in json.load(sys.stdin)['findings']))"; }
value() { "$xio" eval "$2" "share/$1.xio" --format json | python3 -c "import json, sys; print(json.load(sys.stdin)['value'])"; }
# The I/O queues' doorbells after the nth marker.
traced() { awk -v n="$1" '/getfeat/ { seen++ } seen == n && /doorbell/ && !/qid 0 / { count++ } END { print count + 0 }' doorbells.trace; }
markers=$(grep -c getfeat doorbells.trace)

check "remote_numa, far" True "$(holds far remote_numa)"
check "remote_numa, near" False "$(holds near remote_numa)"
check "device_bound at its rating" True "$(holds rated device_bound --set rated_iops=200)"
check "doorbells, one at a time" "$(traced $((markers - 2)))" "$(value single 'sum_known(l.doorbell_writes where l in PciDevice)')"
check "doorbells, batched" "$(traced $((markers - 1)))" "$(value batched 'sum_known(l.doorbell_writes where l in PciDevice)')"
check "the driver rings them" True "$(value single 'exists m in MmioSite such that m.device.class == "nvme" and m.writes > 0')"
check "the SMART log is read" True "$(value rated 'forall d in Disk such that known(d.throttled_time)')"
exit $failed
