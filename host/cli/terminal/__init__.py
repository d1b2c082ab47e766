"""Output, progress and error messages that the commands share."""
