#!/bin/sh
# Uploads a built site with rclone: deploy/s3.sh _site REMOTE:BUCKET[/PATH]
# That path becomes a copy of the site, so it must be empty or hold a mirror already.
# Serve it over HTTPS, which S3's website endpoints lack: without it, a browser refuses to check
# a signature.
set -eu
site=${1:?name the built site} target=${2:?name the rclone target}
test -f "$site/mirror/index.json" || { echo "$site is not a built site" >&2; exit 2; }
# 3 is rclone's code for a folder that does not exist.
there=$(rclone lsf "$target") || test $? = 3
if test -n "$there" && ! rclone lsf "$target/mirror" | grep -qx 'files\.json'; then
  echo "$target holds files that are not a mirror. Choose an empty path." >&2
  exit 2
fi

# What systems, editors and sync tools leave in a folder. It is never uploaded.
leftovers='.DS_Store,._*,Icon[\r␍],__MACOSX,Thumbs.db,ehthumbs.db,desktop.ini'
leftovers=$leftovers',~$*,.~lock.*,*~,#*#,.#*,*.swp,*.swo,*.bak,*.tmp,*.orig,*.rej'
leftovers=$leftovers',*conflicted copy*,*case conflict*,.dropbox*,*.sync-conflict-*,.stversions'
private="{$leftovers,.git,.pith-mirror-staging}"

# By checksum, since a bundle that was signed again keeps its size.
transfer() {
  rclone --checksum --ignore-case --filter "- $private" --filter "- $private/**" "$@" "$site" "$target"
}
upload() {
  files=$1
  shift
  transfer copy --filter "+ $files" --filter '- *' "$@"
}
text='Content-Type: text/plain; charset=utf-8'
fresh='Cache-Control: no-cache'

# This marks the path as a mirror's, so that an upload which was cut short can go on.
test -n "$there" || upload /mirror/files.json
upload '/{mirror/shards,search/data/*}/*' \
  --header-upload 'Cache-Control: public, max-age=31536000, immutable'
upload '/{feed,mirror/changes,browse/collection/*/feed}.xml' \
  --header-upload 'Content-Type: application/atom+xml'
upload '*.bib' --header-upload "$text"
upload '/mirror/witness/**' --header-upload "$fresh" --header-upload "$text"
transfer copy --filter '- /{mirror/index.json,mirror/log/checkpoint,search/data/index.json}'
# These three go after the files that they name, and old files go only once they are up.
upload /search/data/index.json --header-upload "$fresh"
upload /mirror/log/checkpoint --header-upload "$fresh" --header-upload "$text"
upload /mirror/index.json --header-upload "$fresh"
transfer sync --delete-after --delete-excluded
