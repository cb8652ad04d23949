#!/bin/sh
# Cause: With TZ unset, every localtime() call in a log formatter checks /etc/localtime with a system call.
# Fix: Set TZ=:/etc/localtime so that the zone is loaded once.
# Packages: gcc libc6-dev tzdata
# Mechanism: syscall_overhead
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
cat > histogram.c <<'END'
#include <stdio.h>
#include <time.h>
int main(void) {
    long events_by_hour[24] = {0};
    for (time_t moment = 1700000000; moment < 1701500000; moment++) events_by_hour[localtime(&moment)->tm_hour]++;
    printf("%ld\n", events_by_hour[12]);
    return 0;
}
END
gcc -O2 -o histogram histogram.c
;;
bad)
env -u TZ ./histogram
;;
good)
env TZ=:/etc/localtime ./histogram
;;
teardown)
rm -rf "$2"
;;
esac
