"""The signed log: its entries, its tiles, and its keys and checkpoints."""
