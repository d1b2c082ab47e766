"""The placer: clusters of packed cells, and their positions in the fabric."""
