#!/bin/sh
# Builds the package when it is installed from git, or packed.
set -e
# A global install from git gets here without the build tools: npm passes --global on to its own inner install.
[ -x node_modules/.bin/tsx ] || npm ci --global=false --prefix=. --include=dev --ignore-scripts
tsx scripts/build.ts
