"""One module for each family of files. A build finds each by itself."""
