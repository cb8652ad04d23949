#!/bin/sh
# Cause: A sed -u command copied from a live log tail is used on a whole file, which it reads a byte at a time.
# Fix: Drop -u.
# Packages: sed gawk
# Mechanism: small_io_requests
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
gawk 'BEGIN { for (line = 0; line < 60000; line++) printf "%d login user=%d token=%d accepted\n", 1700000000 + line, line % 977, line * 7919 }' > service.log
;;
bad)
sed -u 's/token=[0-9]*/token=hidden/' service.log > redacted.log
;;
good)
sed 's/token=[0-9]*/token=hidden/' service.log > redacted.log
;;
teardown)
rm -rf "$2"
;;
esac
