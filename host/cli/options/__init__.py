"""Options and parameter types that the commands share."""
