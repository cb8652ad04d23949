# Sourced by the guests' scripts: an apt of their own in the current folder, which installs nothing.
mkdir -p apt/lists/partial apt/none && : > apt/status
mirror=$(awk '/^URIs:/ { print $2; exit }' /etc/apt/sources.list.d/debian.sources)
for suite in bookworm bookworm-backports; do
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
done > apt/list
private=(-o "Dir::Etc::SourceList=$PWD/apt/list" -o "Dir::Etc::SourceParts=$PWD/apt/none" -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt")
unpack() { # into, apt-get's arguments
  mkdir -p "debs/$1/partial"
  apt-get "${private[@]}" -o "Dir::Cache::archives=$PWD/debs/$1" -ydq --no-install-recommends install "${@:2}"
  for package in "debs/$1"/*.deb; do dpkg -x "$package" "$1"; done
}
apt-get "${private[@]}" update
