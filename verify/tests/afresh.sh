#!/bin/sh
# usage: afresh.sh FOLDER COMMAND...
# Runs a test in an emptied folder, so that no run meets the files of the one before.
set -eu
folder=$1
shift
rm -rf "$folder"
mkdir "$folder"
cd "$folder"
exec "$@"
