#!/bin/sh
# Cause: The translation helper reads and parses the whole message catalogue on every call.
# Fix: Load the catalogue once and keep it.
# Packages: php-cli
# Mechanism: repeated_reads
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
cat > catalogue.php <<'END'
<?php
$messages = [];
for ($number = 0; $number < 1500; $number++) $messages["message.$number"] = str_repeat("Translated text $number. ", 15);
file_put_contents('messages.cache', serialize($messages));
END
cat > render.php <<'END'
<?php
function translate(string $key, bool $keep): string {
    static $messages = null;
    if (!$keep || $messages === null) $messages = unserialize(file_get_contents('messages.cache'));
    return $messages[$key];
}
$total = 0;
for ($label = 0; $label < 10000; $label++) $total += crc32(translate('message.' . $label % 1500, $argv[1] === 'keep'));
echo $total, "\n";
END
php catalogue.php
;;
bad)
php render.php reload
;;
good)
php render.php keep
;;
teardown)
rm -rf "$2"
;;
esac
