#!/bin/sh
# Cause: A page renderer fetches cached fragments from memcached one key at a time.
# Fix: Fetch them with multi-key gets.
# Packages: ruby memcached
# Mechanism: round_trips
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
cat > fragments.rb <<'END'
require "socket"
cache = UNIXSocket.new("server.socket")
keys = Array.new(70_000) { |number| "fragment:#{number}" }
if ARGV[0] == "fill"
  cache.write(keys.map { |key| "set #{key} 0 0 40 noreply\r\n#{'x' * 40}\r\n" }.join, "version\r\n")
  cache.gets
  exit
end
total = 0
keys.each_slice(Integer(ARGV[0])) do |group|
  cache.write("get #{group.join(' ')}\r\n")
  while (header = cache.gets) != "END\r\n"
    total += cache.read(Integer(header.split.last) + 2).size
  end
end
puts total
END
memcached -s "$PWD/server.socket" -t 2 </dev/null >server.log 2>&1 &
echo $! > server.process
attempts=0
until [ -S server.socket ]; do
  attempts=$((attempts + 1)); [ "$attempts" -lt 150 ]; sleep 0.1
done
ruby fragments.rb fill
;;
bad)
ruby fragments.rb 1
;;
good)
ruby fragments.rb 1000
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
