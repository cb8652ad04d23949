#!/bin/sh
# Builds the planted programs, without frame pointers, and their data in the current folder.
set -eu
cp "$(dirname "$0")"/* .
for source in *.c; do cc -O2 -g -fomit-frame-pointer -ffile-prefix-map="$PWD"=. -pthread -fopenmp -Wall -Wno-unused-function "$source" -o "${source%.c}"; done
c++ -O2 -g -ffile-prefix-map="$PWD"=. -pthread queue.cc -o queue
head -c 64M /dev/urandom > data
cp data cold
seq 4000000 > text
awk 'BEGIN { for (i = 0; i < 500; i++) printf "int f%d(int n) { int s = 0; for (int i = 0; i < n; i++) s += i * %d %% (n + s); return s; }\n", i, i }' > generated.i
sync data cold text
chmod -R a+rwX .
