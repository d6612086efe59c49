#!/bin/sh
# Uploads a built site with rclone: deploy/s3.sh _site REMOTE:BUCKET[/PATH]
# Whatever else lies under that path is deleted.
set -eu
site=${1:?name the built site} target=${2:?name the rclone target}
test -f "$site/mirror/index.json" || { echo "$site is not a built site" >&2; exit 2; }

# By checksum, since a bundle that was signed again keeps its size.
rclone copy --checksum --exclude /mirror/index.json "$site" "$target"
# The index goes after the files that it names, and old files go only once it is up.
rclone copyto --checksum "$site/mirror/index.json" "$target/mirror/index.json"
rclone sync --checksum --delete-after "$site" "$target"
