"""The contract between a record's page and its checks.

One release audits the pages of another, so a change here can make an honest site look forged.
"""
