"""report.html, results.xlsx and the summary per sample."""
