"""Commands that build and program bitstreams, and manage the tools and the build cache."""
