#!/bin/sh
# Cause: A recursively expanded variable reruns its $(shell ...) commands at every use.
# Fix: Assign it once with :=.
# Packages: make coreutils
# Mechanism: process_churn
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
echo 4.2.1 > VERSION
cat > Makefile.lazy <<'END'
RELEASE = $(shell cat VERSION)-$(shell uname -m)
MODULES := $(shell seq 1 900)
ARTIFACTS := $(foreach module,$(MODULES),build/$(RELEASE)/module-$(module).o)
manifest:
	$(file >manifest.txt,$(ARTIFACTS))
	@cksum manifest.txt
.PHONY: manifest
END
sed 's/^RELEASE =/RELEASE :=/' Makefile.lazy > Makefile.once
;;
bad)
make -f Makefile.lazy
;;
good)
make -f Makefile.once
;;
teardown)
rm -rf "$2"
;;
esac
