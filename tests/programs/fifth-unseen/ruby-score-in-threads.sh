#!/bin/sh
# Cause: Pure Ruby computation is spread over threads, which take turns holding the global VM lock.
# Fix: Use forked worker processes.
# Packages: ruby
# Mechanism: interpreter_lock
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
cat > score.rb <<'END'
def score(shard)
  total = 0
  24_000_000.times { |record| total = (total * 31 + record + shard) % 1_000_003 }
  puts total
end
if ARGV[0] == "threads"
  2.times.map { |shard| Thread.new { score(shard) } }.each(&:join)
else
  2.times { |shard| fork { score(shard) } }
  Process.waitall
end
END
;;
bad)
ruby score.rb threads
;;
good)
ruby score.rb processes
;;
teardown)
rm -rf "$2"
;;
esac
