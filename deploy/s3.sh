#!/bin/sh
# Uploads a built site with rclone: deploy/s3.sh _site REMOTE:BUCKET[/PATH]
# Whatever else lies under that path is deleted.
# Serve it over HTTPS, which S3's website endpoints lack: without it, a browser refuses to check
# a signature.
set -eu
site=${1:?name the built site} target=${2:?name the rclone target}
test -f "$site/mirror/index.json" || { echo "$site is not a built site" >&2; exit 2; }

# By checksum, since a bundle that was signed again keeps its size.
upload() { rclone copy --checksum "$@" "$site" "$target"; }
text='Content-Type: text/plain; charset=utf-8'
fresh='Cache-Control: no-cache'

upload --include '/mirror/shards/*' --include '/search/data/*/*' \
  --header-upload 'Cache-Control: public, max-age=31536000, immutable'
upload --include '/{feed,mirror/changes,browse/collection/*/feed}.xml' \
  --header-upload 'Content-Type: application/atom+xml'
upload --include '*.bib' --header-upload "$text"
upload --include '/mirror/witness/**' --header-upload "$fresh" --header-upload "$text"
upload --exclude '/{mirror/index.json,mirror/log/checkpoint,search/data/index.json}'
# These three go after the files that they name, and old files go only once they are up.
upload --include /search/data/index.json --header-upload "$fresh"
upload --include /mirror/log/checkpoint --header-upload "$fresh" --header-upload "$text"
upload --include /mirror/index.json --header-upload "$fresh"
rclone sync --checksum --delete-after "$site" "$target"
