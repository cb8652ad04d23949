#!/bin/sh
# Cause: A batch job calls fsync after each line of its audit log.
# Fix: Write the batch and call fsync once.
# Packages: nodejs
# Mechanism: sync_writes
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
cat > audit.js <<'END'
const files = require('fs');
const descriptor = files.openSync('audit.log', 'w');
const lines = Array.from({ length: 6000 }, (_, account) => JSON.stringify({ account, action: 'migrated' }) + '\n');
for (const piece of process.argv[2] === 'each' ? lines : [lines.join('')]) {
  files.writeSync(descriptor, piece);
  files.fsyncSync(descriptor);
}
files.closeSync(descriptor);
END
;;
bad)
node audit.js each
;;
good)
node audit.js once
;;
teardown)
rm -rf "$2"
;;
esac
