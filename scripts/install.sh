#!/bin/sh
# Installs each named package folder, unless what is installed there is newer than its lock file.
set -e
for folder; do
  if [ ! -f "$folder/node_modules/.package-lock.json" ] ||
    [ "$folder/package-lock.json" -nt "$folder/node_modules/.package-lock.json" ]; then
    echo "Installing the packages of $folder/package.json. This can take a few minutes."
    # Under `npm run --silent`, a failure would otherwise give no reason.
    (cd "$folder" && npm ci --include=dev --no-audit --no-fund --loglevel=error)
  fi
done
