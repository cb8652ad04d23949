#!/bin/sh
# Cause: A consumer starts and cancels a threading.Timer watchdog, a new thread, for every message.
# Fix: Keep one watchdog thread that checks a shared deadline.
# Packages: python3
# Mechanism: thread_churn
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
cat > consumer.py <<'END'
import json, os, sys, threading, time

def handle(number):
    return len(json.dumps({"order": number, "items": list(range(20))}))

def watch():
    while not finished.wait(max(0, deadline - time.monotonic())):
        if time.monotonic() > deadline:
            os._exit(1)

total = 0
if sys.argv[1] == "timer":
    for number in range(12000):
        timer = threading.Timer(30, os._exit, [1])
        timer.start()
        total += handle(number)
        timer.cancel()
else:
    finished = threading.Event()
    deadline = time.monotonic() + 30
    threading.Thread(target=watch).start()
    for number in range(12000):
        deadline = time.monotonic() + 30
        total += handle(number)
    finished.set()
print(total)
END
;;
bad)
/usr/bin/python3 consumer.py timer
;;
good)
/usr/bin/python3 consumer.py watchdog
;;
teardown)
rm -rf "$2"
;;
esac
