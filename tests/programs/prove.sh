#!/bin/bash
# Sets the share of time that `xio prove` saves beside the share that the real fix saves, and then
# counts the gains that it confirms where there are none. Run it on a quiet machine: prove.sh XIO
set -u
here=$(realpath "$(dirname "$0")")
xio=$(realpath "$1")
lab=$(mktemp -d /var/tmp/xio-XXXXXX)
trap 'rm -rf "$lab"' EXIT
cd "$lab" || exit
sh "$here/../scoreboard/programs/prepare.sh"

planted=(reads-weak writes-strong lines-weak fsync-weak msync-weak faults-weak malloc-weak
  affinity-weak nagle-weak window-strong)
real=(first-unseen/perl-autoflush second-unseen/lua-unbuffered-export second-unseen/make-one-job
  second-unseen/go-low-collector-target third-unseen/sqlite-commit-each tuned/jvm-small-heap
  fourth-unseen/rsync-sync-each-file fifth-unseen/sed-unbuffered-batch
  fifth-unseen/perl-low-mapping-threshold fifth-unseen/node-flush-each-audit-line)

microseconds_of() {
  local start=${EPOCHREALTIME/./}
  sh -c "$1" >/dev/null 2>&1
  echo $((${EPOCHREALTIME/./} - start))
}

prove() { "$xio" prove --format json --accept skip_flushes,make_jobs "$@" </dev/null 2>/dev/null; }

# Takes a name, the command with the fault, and the command with its real fix.
compare() {
  local faulty=0 fixed=0 proved
  for _ in 1 2 3; do
    faulty=$((faulty + $(microseconds_of "$2")))
    fixed=$((fixed + $(microseconds_of "$3")))
  done
  proved=$(prove --runs 10 -- sh -c "$2" |
    jq -r '[(100 - 100 / (.total_gain // 1) | round), (.experiments[0] | .action, .verdict)] | @tsv')
  printf '%-30s real %3d%%  proved %s\n' "$1" $((100 - 100 * fixed / faulty)) "$proved"
}

for name in "${planted[@]}"; do
  IFS='|' read -r _ _ _ _ faulty fixed < <(grep "^$name " "$here/../scoreboard/cases.txt")
  compare "$name" "$faulty" "$fixed"
done
for name in "${real[@]}"; do
  script="sh $here/$name.sh"
  $script setup "$lab/case" >/dev/null
  compare "${name#*/}" "$script bad $lab/case" "$script good $lab/case"
  $script teardown "$lab/case" >/dev/null 2>&1
  rm -rf "$lab/case"
done

# Healthy programs seldom have an experiment, so this gives each one a change that cannot help.
cat >placebo.asl <<'RULE'
experiment placebo (Workload workload) { proves: cpu_bound; action: go_threads; value: 2; }
RULE
head -c 6M text >short
for _ in $(seq 10); do
  for command in 'gzip -c short' './tuning work 2 300' 'sort short' 'cc -c generated.i'; do
    # shellcheck disable=SC2086
    prove --runs 12 --rules placebo.asl -- $command | jq -r '.experiments[0].verdict // "not tried"'
  done
done | sort | uniq -c
