"""Smith-Waterman scores and alignments, their statistics, and dissimilarity measures."""
