#!/bin/sh
# Cause: The client finds each user's sessions with KEYS, so it waits while the server scans the whole keyspace.
# Fix: Read each user's sessions from a set kept as an index.
# Packages: redis-server redis-tools gawk
# Mechanism: slow_peer
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
redis-server --port 0 --unixsocket "$PWD/server.socket" --save '' --appendonly no </dev/null >server.log 2>&1 &
echo $! > server.process
attempts=0
until redis-cli -s server.socket ping >/dev/null 2>&1; do
  attempts=$((attempts + 1)); [ "$attempts" -lt 150 ]; sleep 0.1
done
gawk 'BEGIN { for (session = 0; session < 300000; session++) { user = session % 30000; printf "SET session:%d:%d active\r\nSADD sessions:%d session:%d:%d\r\n", user, session, user, user, session } }' | redis-cli -s server.socket --pipe >/dev/null
seq 1 22 | sed 's/.*/KEYS session:&:*/' > scan.commands
seq 1 22 | sed 's/.*/SMEMBERS sessions:&/' > index.commands
;;
bad)
redis-cli -s server.socket < scan.commands | sort | cksum
;;
good)
redis-cli -s server.socket < index.commands | sort | cksum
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
