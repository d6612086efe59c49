"""Everything that talks to another host or folder."""
