#!/usr/bin/env bash
# Unpacks QEMU, a kernel and a root file system into the current folder. It installs nothing.
set -euo pipefail
. "$(dirname "$0")/packages.sh"
unpack qemu -t bookworm-backports qemu-system-x86
unpack root -o "Dir::State::status=$PWD/apt/status" busybox-static kmod fio numactl nvme-cli iproute2 perftest tcpdump ibverbs-providers
image=$(apt-cache "${private[@]}" pkgnames linux-image-6.12 | grep -E 'deb12-amd64-unsigned$' | sort -V | tail -n 1)
version=${image#linux-image-} && version=${version%-unsigned}
apt-get "${private[@]}" download "$image" && dpkg -x linux-image-*.deb kernel

rm -rf root/usr/share/{doc,man,locale} root/usr/lib/python3*
mkdir -p root/{proc,sys,dev,tmp,share,bb} && cp root/bin/busybox root/bb
for tool in depmod modprobe; do ln -sf kmod "root/bin/$tool"; done
root/bin/depmod -b kernel "$version"
root/bin/modprobe -d kernel -S "$version" -C /dev/null --show-depends -a nvme rdma_rxe rdma_ucm crc32_generic veth sch_netem 9p 9pnet_virtio | awk '/^insmod/ { print $2 }' | sort -u |
  while read -r module; do
    target=root/lib/${module#*kernel/lib/}
    mkdir -p "${target%/*}" && xz -dc "$module" > "${target%.xz}"
  done
cp kernel/lib/modules/"$version"/modules.{order,builtin*} "root/lib/modules/$version" && root/bin/depmod -b root "$version"
cat > root/init <<'END'
#!/bb/busybox sh
/bb/busybox --install -s /bb && export PATH=/usr/bin:/usr/sbin:/bin:/sbin:/bb && ln -sf /bb/busybox /bin/sh
mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev
/sbin/modprobe -a 9p 9pnet_virtio && mount -t 9p -o trans=virtio share /share && sh /share/job.sh
poweroff -f
END
chmod +x root/init && (cd root && find . | bin/busybox cpio -o -H newc) > initrd.cpio
