#!/bin/sh
# Cause: A join probes a table much larger than the default page cache, so the same pages are read again and again.
# Fix: Raise cache_size to hold the table.
# Packages: sqlite3
# Mechanism: repeated_reads
set -eu
mkdir -p "$2"; cd "$2"
report='SELECT sum(credit) FROM orders CROSS JOIN customers ON customers.number = orders.customer'
case $1 in
setup)
sqlite3 -init /dev/null shop.db "PRAGMA page_size = 16384; CREATE TABLE customers (number INTEGER PRIMARY KEY, credit INTEGER, address TEXT); INSERT INTO customers SELECT value, value % 100, printf('%0200d', value) FROM generate_series(1, 80000); CREATE TABLE orders (customer INTEGER); INSERT INTO orders SELECT 1 + abs(random() % 80000) FROM generate_series(1, 600000);"
;;
bad)
sqlite3 -init /dev/null shop.db "$report"
;;
good)
sqlite3 -init /dev/null shop.db "PRAGMA cache_size = -65536; $report"
;;
teardown)
rm -rf "$2"
;;
esac
