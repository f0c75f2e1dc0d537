"""Record types and the amino acid alphabet. No file access."""
