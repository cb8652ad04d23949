#!/bin/sh
# Cause: find -exec ... \; starts one checksum process for every file.
# Fix: End -exec with + to pass many files to each process.
# Packages: findutils coreutils
# Mechanism: process_churn
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
mkdir assets
seq 1 700000 | split -l 500 -a 4 - assets/asset-
;;
bad)
find assets -type f -exec md5sum {} \; > manifest.txt
;;
good)
find assets -type f -exec md5sum {} + > manifest.txt
;;
teardown)
rm -rf "$2"
;;
esac
