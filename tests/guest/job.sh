# Runs inside the guest of run.sh.
cd /share
/sbin/modprobe nvme && sleep 3
echo 1 > /proc/sys/kernel/kptr_restrict
drive() { echo "/dev/$(basename "$(dirname "$(grep -l "$1" /sys/class/nvme/*/serial)")")n1"; }
open=$(drive open) rated=$(drive rated)
fio="fio --name=job --direct=1 --ioengine=libaio --rw=randread --bs=4k"
timed="$fio --iodepth=8 --time_based --runtime=3"

./xio record -o far.xio -- numactl -N0 -m0 $timed --filename="$open"
./xio record -o near.xio -- numactl -N1 -m1 $timed --filename="$open"
./xio record -o rated.xio -- numactl -N0 -m0 $timed --ramp_time=1 --filename="$rated"

# QEMU traces this command, which marks where each run starts and ends.
mark() { nvme get-feature "$open" -f 7; }
mark
./xio record --doorbells -o single.xio -- $fio --number_ios=1024 --filename="$open"
mark
./xio record --doorbells -o batched.xio -- $fio --number_ios=1024 --filename="$open" \
  --iodepth=16 --iodepth_batch_submit=16 --iodepth_batch_complete_min=16
mark
./xio doctor
./xio topology
