#!/bin/sh
# Cause: An export reads a server-side cursor one row at a time.
# Fix: Fetch ten thousand rows at a time.
# Packages: postgresql postgresql-client
# Mechanism: round_trips
set -eu
mkdir -p "$2"; cd "$2"
programs=$(ls -d /usr/lib/postgresql/*/bin | tail -n 1)
query() { "$programs/psql" -X -q -A -t -h "$PWD" -U application -d postgres "$@"; }
case $1 in
setup)
"$programs/initdb" -D data --no-sync --auth=trust --username=application >/dev/null
"$programs/pg_ctl" -D data -l server.log -w -o "-c listen_addresses= -k $PWD" start </dev/null >/dev/null 2>&1
query -c "CREATE TABLE orders AS SELECT number, md5(number::text) AS reference FROM generate_series(1, 35000) AS number" -c 'VACUUM ANALYZE orders'
;;
bad)
query -v FETCH_COUNT=1 -c 'SELECT * FROM orders' | cksum
;;
good)
query -v FETCH_COUNT=10000 -c 'SELECT * FROM orders' | cksum
;;
teardown)
[ ! -f data/postmaster.pid ] || "$programs/pg_ctl" -D data -m fast -w stop >/dev/null
rm -rf "$2"
;;
esac
