#!/bin/sh
# Cause: MALLOC_MMAP_THRESHOLD_ was pinned low to save memory, so every large string gets fresh pages from the kernel.
# Fix: Raise the mapping and trim thresholds so that freed memory is reused.
# Packages: perl
# Mechanism: page_fault_overhead
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
cat > pages.pl <<'END'
use strict; use warnings;
my $template = "<tr><td>product</td><td>price</td></tr>\n" x 50000;
my $total = 0;
for my $customer (1 .. 1500) {
    my $response = { body => "<h1>Customer $customer</h1>" };
    $response->{body} .= $template;
    $total += length $response->{body};
}
print "$total\n";
END
;;
bad)
MALLOC_MMAP_THRESHOLD_=65536 MALLOC_TRIM_THRESHOLD_=65536 perl pages.pl
;;
good)
MALLOC_MMAP_THRESHOLD_=16777216 MALLOC_TRIM_THRESHOLD_=67108864 perl pages.pl
;;
teardown)
rm -rf "$2"
;;
esac
