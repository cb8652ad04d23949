#!/bin/sh
# Cause: A large log is compressed at a high level with the default single worker while the other core idles.
# Fix: Pass -T2 to use both cores.
# Packages: zstd gawk
# Mechanism: serial_bottleneck
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
gawk 'BEGIN { srand(1); for (line = 0; line < 800000; line++) printf "%d GET /products/%d user=%d status=200 bytes=%d\n", 1700000000 + line, rand() * 50000, rand() * 900000, rand() * 9000 }' > access.log
;;
bad)
zstd -q -10 -B4MiB -c access.log > /dev/null
;;
good)
zstd -q -10 -B4MiB -T2 -c access.log > /dev/null
;;
teardown)
rm -rf "$2"
;;
esac
