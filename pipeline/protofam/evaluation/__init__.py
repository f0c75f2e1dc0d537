"""Cross-validation of any method on a reference or a labelled matrix."""
