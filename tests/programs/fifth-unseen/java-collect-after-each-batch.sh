#!/bin/sh
# Cause: An importer calls System.gc() after every batch, forcing a full collection of its large live catalogue.
# Fix: Run with -XX:+DisableExplicitGC.
# Packages: default-jdk-headless
# Mechanism: garbage_collection
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
cat > Importer.java <<'END'
import java.util.*;
public class Importer {
    public static void main(String[] arguments) {
        Map<Integer, String> catalogue = new HashMap<>();
        for (int product = 0; product < 400000; product++) catalogue.put(product, "product-" + product);
        long total = 0;
        for (int batch = 0; batch < 35; batch++) {
            List<String> lines = new ArrayList<>();
            for (int row = 0; row < 10000; row++) lines.add(catalogue.get(batch * 10000 + row).toUpperCase());
            for (String line : lines) total += line.hashCode();
            System.gc();
        }
        System.out.println(total);
    }
}
END
javac Importer.java
;;
bad)
java -Xms512m -Xmx512m Importer
;;
good)
java -Xms512m -Xmx512m -XX:+DisableExplicitGC Importer
;;
teardown)
rm -rf "$2"
;;
esac
