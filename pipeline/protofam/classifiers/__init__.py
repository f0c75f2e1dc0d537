"""The classifiers of the two papers, on plain dissimilarity matrices."""
