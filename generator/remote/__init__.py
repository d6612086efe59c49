"""Reading from elsewhere: HTTP, another mirror, and arXiv's service and snapshot."""
