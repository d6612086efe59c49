"""The local preview: a file server over a site that rebuilds itself."""
