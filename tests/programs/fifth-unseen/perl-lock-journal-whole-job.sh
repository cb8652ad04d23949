#!/bin/sh
# Cause: Workers hold an exclusive flock on the shared journal while they compute each result.
# Fix: Compute first and lock only to append the result.
# Packages: perl
# Mechanism: lock_contention
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
cat > workers.pl <<'END'
use strict; use warnings; use Fcntl ':flock';
my $lock_early = $ARGV[0] eq 'early';
unlink 'journal.txt';
for my $worker (1 .. 2) {
    next if fork;
    open my $journal, '>>', 'journal.txt' or die $!;
    for my $job (1 .. 60) {
        flock $journal, LOCK_EX if $lock_early;
        my $total = $job;
        $total = ($total * 31 + $_) % 1000003 for 1 .. 350000;
        flock $journal, LOCK_EX unless $lock_early;
        print $journal "$worker $job $total\n";
        flock $journal, LOCK_UN;
    }
    exit 0;
}
1 while wait > 0;
END
;;
bad)
perl workers.pl early
;;
good)
perl workers.pl late
;;
teardown)
rm -rf "$2"
;;
esac
