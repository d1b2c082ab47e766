"""Commands that list, measure, analyse and export designs."""
