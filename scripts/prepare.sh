#!/bin/sh
# Builds the package when it is installed from git, or packed.
set -e

# For `npm install -g <git URL>`, npm prepares a temporary clone with an inner install, and passes --global on to it.
# That one brings no build tools, and replaces the package's folder, dependencies and all, with a link to the clone.
local_npm() {
  npm "$@" --global=false --prefix=. --ignore-scripts --no-audit --no-fund
}
installed=$npm_config_global_prefix/lib/node_modules/larkmux
replaced=
if [ -n "$_PACOTE_NO_PREPARE_" ] && [ "$installed" -ef . ]; then
  replaced=yes
  rm "$installed"
  mkdir -p "$installed"
fi

[ -x node_modules/.bin/tsx ] || local_npm ci --include=dev
rm -rf dist
tsx scripts/build.ts

# Put the dependencies back as the outer install laid them out: it goes on to run their install scripts.
if [ -n "$replaced" ]; then
  cp package.json "$installed"
  cd "$installed"
  rm -rf node_modules
  local_npm pkg delete devDependencies
  local_npm install --no-package-lock
fi
