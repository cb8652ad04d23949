#!/usr/bin/env bash
# Checks scaled multiplexed counts against a known instruction count, on QEMU's emulated Arm PMU.
# Usage, on Debian 12 as root: tests/guest/arm64.sh XIO FOLDER, with XIO built for this machine.
# It needs gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and `rustup target add aarch64-unknown-linux-gnu`.
set -euo pipefail
here=$(realpath "$(dirname "$0")") xio=$(realpath "$1")
mkdir -p "$2" && cd "$2"
. "$here/packages.sh"
if [ ! -d kernel ]; then
  unpack qemu -t bookworm-backports qemu-system-arm
  private+=(-o APT::Architectures::=arm64)
  apt-get "${private[@]}" update
  image=$(apt-cache "${private[@]}" pkgnames linux-image-6.1.0 | grep 'cloud-arm64-unsigned$' | sort -V | tail -n 1)
  apt-get "${private[@]}" download "$image:arm64" busybox-static:arm64
  dpkg -x busybox-static*.deb root && dpkg -x linux-image-*.deb kernel
fi

CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc RUSTFLAGS='-C target-feature=+crt-static' \
  cargo build -q --locked --manifest-path "$here/../../Cargo.toml" --target aarch64-unknown-linux-gnu --target-dir target \
  --config 'profile.dev.package."*".opt-level=0' --config profile.dev.debug=false
cp target/aarch64-unknown-linux-gnu/debug/xio root/xio

# Two instructions, 2^30 times.
aarch64-linux-gnu-gcc -static -nostdlib -o root/loop -x assembler - <<'END'
.global _start
_start: mov x0, #1 << 30
1:      subs x0, x0, #1
        b.ne 1b
        mov x8, #93
        svc #0
END
mkdir -p root/{proc,sys,dev}
cat > root/init <<'END'
#!/bin/busybox sh
/bin/busybox --install -s /bin; mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev
/xio record -o /run.xio --interval 500ms $(for n in $(seq 10); do echo --event "loop$n=armv8_pmuv3/inst_retired/"; done) -- /loop
base64 /run.xio | sed 's/^/DATA /'
poweroff -f
END
chmod +x root/init && (cd root && find . | cpio -o -H newc --quiet) > initrd.cpio
LD_LIBRARY_PATH=qemu/usr/lib/x86_64-linux-gnu:qemu/lib/x86_64-linux-gnu timeout 300 qemu/usr/bin/qemu-system-aarch64 \
  -M virt -cpu max,pauth-impdef=on -icount shift=0 -m 768 -nodefaults -nic none -display none -serial file:console.log -no-reboot \
  -kernel kernel/boot/vmlinuz-* -initrd initrd.cpio -append 'console=ttyAMA0 quiet panic=-1' </dev/null

tr -d '\r' < console.log | sed -n 's/^DATA //p' | base64 -d > run.xio
"$xio" metrics run.xio --format json | python3 -c "
import json, sys
rows = [row for row in json.load(sys.stdin)['metrics'] if row['name'].startswith('loop')]
for row in rows:
    print(f\"{row['name']}: counted for {row['counted']:.0%}, off by {row['value'] / 2**31 - 1:+.2%}\")
assert len(rows) == 10 and all(row['counted'] < 0.9 and abs(row['value'] / 2**31 - 1) < 0.01 for row in rows)"
