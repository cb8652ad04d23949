#!/bin/sh
# Cause: A GROUP BY outgrows the small tmp_table_size and is moved to an on-disk temporary table.
# Fix: Raise tmp_table_size and max_heap_table_size for the session.
# Packages: mariadb-server mariadb-client
# Mechanism: temporary_file_spill
set -eu
mkdir -p "$2"; cd "$2"
query() { mariadb --no-defaults --socket="$PWD/server.socket" --user=root --batch "$@"; }
report='SELECT visitor, SUM(seconds) AS total FROM visits GROUP BY visitor ORDER BY total DESC, visitor LIMIT 3'
case $1 in
setup)
mkdir data
/usr/sbin/mariadbd --no-defaults --datadir="$PWD/data" --tmpdir="$PWD" --socket="$PWD/server.socket" --skip-networking --skip-grant-tables --innodb-log-file-size=32M </dev/null >server.log 2>&1 &
echo $! > server.process
attempts=0
until query -e 'SELECT 1' >/dev/null 2>&1; do
  attempts=$((attempts + 1)); [ "$attempts" -lt 150 ]; sleep 0.1
done
query -e "CREATE DATABASE shop CHARACTER SET latin1; USE shop; CREATE TABLE visits (visitor CHAR(32) NOT NULL, seconds INT NOT NULL) ENGINE=InnoDB; INSERT INTO visits SELECT MD5(seq % 150000), seq % 97 FROM seq_1_to_450000"
;;
bad)
query shop -e "SET tmp_table_size = 1048576, max_heap_table_size = 1048576; $report"
;;
good)
query shop -e "SET tmp_table_size = 268435456, max_heap_table_size = 268435456; $report"
;;
teardown)
if [ -s server.process ]; then
  server=$(cat server.process)
  kill "$server" 2>/dev/null || true
  attempts=0
  while kill -0 "$server" 2>/dev/null && [ "$attempts" -lt 50 ]; do attempts=$((attempts + 1)); sleep 0.1; done
fi
rm -rf "$2"
;;
esac
