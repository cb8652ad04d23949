#!/usr/bin/env bash
# Runs a command with Debian's PCP, unpacked under $PCP_ROOT. Installing it would need systemd.
set -eu
if [ ! -e "$PCP_ROOT/pcp.conf" ]; then (
  mkdir -p "$PCP_ROOT" && cd "$PCP_ROOT"
  apt-get download pcp pcp-conf libpcp3 libpcp-pmda3 libpcp-archive1 libpcp-import1
  for package in ./*.deb; do dpkg -x "$package" .; done
  sed -E "s#^(PCP_[A-Z0-9_]*(DIR|PATH))=/#\1=$PCP_ROOT/#" etc/pcp.conf > pcp.conf
) fi
export PCP_CONF=$PCP_ROOT/pcp.conf PCP_DERIVED_CONFIG= PATH=$PCP_ROOT/usr/bin:$PATH
export LD_LIBRARY_PATH=$PCP_ROOT/usr/lib:$PCP_ROOT/usr/lib/x86_64-linux-gnu
exec "$@"
