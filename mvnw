#!/bin/sh
# Runs the Maven on the PATH if it is new enough, and otherwise downloads one from Apache's archive.
set -eu
cd "$(dirname "$0")"
setting() { sed -n "s/^$1=//p" .mvn/wrapper/maven-wrapper.properties; }

least=$(setting minimumVersion)
found=$(mvn -B -v 2>/dev/null | sed -n 's/.*Apache Maven \([0-9.]*\).*/\1/p')
if [ -n "$found" ] && [ "$(printf '%s\n' "$least" "$found" | sort -t. -k1,1n -k2,2n -k3,3n | head -n 1)" = "$least" ]; then
  exec mvn "$@"
fi

url=$(setting distributionUrl)
name=$(basename "$url" -bin.tar.gz)
store="${MAVEN_USER_HOME:-$HOME/.m2}/wrapper"
if [ ! -x "$store/$name/bin/mvn" ]; then
  echo "No Maven $least or newer is on the PATH. Downloading $url" >&2
  mkdir -p "$store"
  download=$(mktemp -d "$store/download.XXXXXX")
  trap 'rm -rf "$download"' EXIT
  curl -fsSL -o "$download/maven.tar.gz" "$url"
  if [ "$( (sha512sum || shasum -a 512) <"$download/maven.tar.gz" 2>/dev/null | cut -d' ' -f1)" != "$(setting distributionSha512Sum)" ]; then
    echo "The download does not match distributionSha512Sum." >&2
    exit 1
  fi
  tar -xzf "$download/maven.tar.gz" -C "$download"
  mv "$download/$name" "$store/$name"
  rm -rf "$download"
fi
exec "$store/$name/bin/mvn" "$@"
