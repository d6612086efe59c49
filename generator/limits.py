"""Every limit on input. static/verifier/limits.js repeats those that decide a verdict."""

MIB = 1024 * 1024

# One bundle or record.
FILE_BYTES = 16 * MIB
NESTING = 64
EVENTS = 10_000
INTEGER_DIGITS = 4300

# What another host sends or asks for.
INDEX_BYTES = 4 * MIB
SHARD_BYTES = 16 * MIB
REDIRECTS = 5
RETRY_AFTER_SECONDS = 120

# A record is listed under no more than this many of its categories.
LISTED_CATEGORIES = 20
# One line of arXiv's metadata.
METADATA_LINE_BYTES = 1 * MIB
