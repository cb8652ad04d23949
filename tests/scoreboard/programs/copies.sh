#!/bin/sh
# Many brief children, each of which copies in blocks of $1 bytes.
for _ in $(seq 100); do
  dd if=data of=/dev/null bs="$1" count=$((262144 / $1)) status=none
  ./tuning work 1 3
done
