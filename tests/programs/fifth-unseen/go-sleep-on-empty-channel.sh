#!/bin/sh
# Cause: A worker polls its channel with select/default and sleeps whenever it is empty.
# Fix: Block on the channel.
# Packages: golang-go
# Mechanism: timer_wait
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
cat > main.go <<'END'
package main

import (
	"crypto/sha256"
	"os"
	"time"
)

func main() {
	polling := os.Args[1] == "poll"
	jobs, results := make(chan []byte, 1), make(chan [32]byte)
	go func() {
		for {
			if !polling {
				results <- sha256.Sum256(<-jobs)
				continue
			}
			select {
			case job := <-jobs:
				results <- sha256.Sum256(job)
			default:
				time.Sleep(10 * time.Millisecond)
			}
		}
	}()
	document := make([]byte, 256<<10)
	for revision := 0; revision < 150; revision++ {
		for position := range document {
			document[position] += byte(position + revision)
		}
		jobs <- document
		digest := <-results
		copy(document, digest[:])
	}
	println(document[0])
}
END
HOME=$PWD GOCACHE=$PWD/cache CGO_ENABLED=0 go build -o revisions main.go
;;
bad)
./revisions poll
;;
good)
./revisions block
;;
teardown)
rm -rf "$2"
;;
esac
