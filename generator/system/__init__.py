"""What any command needs of the machine: files, locks, workers, git and the clock."""
