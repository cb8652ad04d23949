#!/bin/sh
# Makes the samples in this folder with the real tools. Run it as root, in a network namespace:
#   unshare -n sh tests/readers/make.sh
# It needs hyperfine, libbenchmark-dev, golang, postgresql, sysbench, redis, nginx, wrk, apache2-utils,
# rocksdb-tools, procps, sysstat, net-tools, iproute2, hwloc and linux-perf.
samples=$(realpath "$(dirname "$0")")
cd "$(mktemp -d /var/tmp/xio-XXXXXX)" || exit
chmod 777 .
ip link set lo up
save() { name=$1; shift; "$@" >"$samples/$name" 2>&1; }

save hyperfine.txt hyperfine -N --runs 5 --export-json "$samples/hyperfine.json" 'sleep 0.02' 'sleep 0.05'

cat >sorting.cc <<'SOURCE'
#include <algorithm>
#include <benchmark/benchmark.h>
#include <vector>
static void BM_Sort(benchmark::State& state) {
  for (auto _ : state) {
    std::vector<int> numbers(state.range(0));
    std::generate(numbers.begin(), numbers.end(), rand);
    std::sort(numbers.begin(), numbers.end());
  }
  state.SetBytesProcessed(state.iterations() * state.range(0) * sizeof(int));
}
BENCHMARK(BM_Sort)->Arg(64)->Arg(65536)->Unit(benchmark::kMicrosecond);
BENCHMARK_MAIN();
SOURCE
g++ -O1 sorting.cc -o sorting -lbenchmark -lpthread
save google-benchmark.txt ./sorting --benchmark_min_time=0.05 --benchmark_repetitions=3 \
  --benchmark_out="$samples/google-benchmark.json"

cat >hash_test.go <<'SOURCE'
package hash
import ("crypto/sha256"; "strconv"; "testing")
func BenchmarkHash(b *testing.B) {
	block := make([]byte, 4096)
	b.SetBytes(4096)
	for i := 0; i < b.N; i++ { sha256.Sum256(block) }
}
func BenchmarkFormat(b *testing.B) { for i := 0; i < b.N; i++ { strconv.Itoa(i) } }
SOURCE
save go-bench.txt go test -bench . -benchmem -benchtime 50ms -count 3 hash_test.go

postgres() { program=$1; shift; runuser -u nobody -- /usr/lib/postgresql/*/bin/"$program" "$@"; }
postgres initdb -N -D data >/dev/null
postgres pg_ctl -s -D data -o '-k /tmp' -l log -w start
postgres pgbench -q -h 127.0.0.1 -i postgres 2>/dev/null
save pgbench.txt postgres pgbench -h 127.0.0.1 -c 2 -T 1 postgres
postgres pg_ctl -s -D data stop

save sysbench-cpu.txt sysbench cpu --time=1 run
save sysbench-memory.txt sysbench memory --time=1 run

redis-server --save '' >/dev/null & redis=$!
sleep 0.3
save redis-benchmark.txt redis-benchmark -n 20000 -t set,get
save redis-benchmark-quiet.txt redis-benchmark -n 20000 -t set,get -q
save redis-benchmark.csv redis-benchmark -n 20000 -t set,get --csv
kill $redis

echo "daemon off; pid pid; events {} http { access_log off; server { listen 8080; return 200 ok; } }" >nginx.conf
nginx -p "$PWD" -e errors -c nginx.conf & nginx=$!
sleep 0.3
save ab.txt ab -n 5000 -c 4 http://127.0.0.1:8080/
save wrk.txt wrk -d 3s -t 1 -c 2 --latency http://127.0.0.1:8080/ &
load=$!
sleep 0.2
save ss.txt ss -ti dport 8080
save vmstat.txt vmstat 1 3 &
save top.txt top -b -n 2 -d 1 -p $nginx &
save pidstat.txt pidstat -u -d -r -p $nginx 1 2 &
save sar-b.txt sar -b 1 2
wait $load
kill $nginx
save ifconfig.txt ifconfig
save ip-link.txt ip -s -s link
save free.txt free -m

save db_bench.txt db_bench --db=rocks --num=20000 --histogram --benchmarks=fillseq,readrandom
lstopo-no-graphics --of xml - | grep -v 'HostName\|OSRelease\|OSVersion' >"$samples/hwloc.xml"

cat >records.c <<'SOURCE'
#include <sys/stat.h>
__attribute__((noinline)) int is_stopped(void) { struct stat file; return stat("stop", &file) == 0; }
int main(void) { for (int record = 0; record < 1500000 && !is_stopped(); record++); }
SOURCE
gcc -O1 -fno-omit-frame-pointer records.c -o records
perf record -q -F 99 --call-graph dwarf,1024 -o perf.data ./records
gzip -9n <perf.data >"$samples/perf.data.gz"
save perf-script.txt perf script --no-inline
save perf-report.txt perf report --stdio --no-children -g none
wait

mkdir run
cp "$samples/wrk.txt" "$samples/vmstat.txt" run
for packing in bz2 xz zst; do tar caf "$samples/run.tar.$packing" run; done
python3 -m zipfile -c "$samples/run.zip" run
rm -r "$PWD"
