"""Dinh et al.'s polygon experiment: learning curves with and without unlabelled samples."""

import argparse
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from protofam.evaluation.datasets import MatrixDataset
from protofam.evaluation.metrics import compute_learning_curves
from protofam.settings import Config
from protofam.steps.evaluate import write_evaluation

METHODS = ("space-svm", "space-svm-se", "space-1nn", "space-1nn-se")


def generate_polygon(corner_count, is_convex, rng):
    """Corners at random angles, on a circle or at random radii; centred, and scaled to one size."""
    angles = np.sort(rng.uniform(0, 2 * np.pi, corner_count))
    radii = 1 if is_convex else rng.uniform(0, 1, corner_count)
    points = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
    points -= points.mean(axis=0)
    return points / np.sqrt((points**2).sum(axis=1).mean())


def compute_modified_hausdorff(polygons):
    corners, starts = np.concatenate(polygons), np.cumsum([0, *map(len, polygons[:-1])])
    directed = np.array(
        [np.minimum.reduceat(cdist(polygon, corners), starts, axis=1).mean(axis=0) for polygon in polygons]
    )
    return np.maximum(directed, directed.T)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("results/polygons"))
    parser.add_argument("--repeats", type=int, default=30)
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    shapes = [generate_polygon(4, True, rng) for _ in range(2000)] + [
        generate_polygon(7, False, rng) for _ in range(2000)
    ]
    config = Config.from_mapping({"methods": METHODS, "repeats": arguments.repeats})
    dataset = MatrixDataset(compute_modified_hausdorff(shapes), np.repeat(["quadrilateral", "heptagon"], 2000))
    curves = compute_learning_curves(dataset, config).round(1)
    write_evaluation(arguments.output, {"learning_curves": curves})
    print(curves.pivot_table("accuracy", ["method", "unlabelled"], "labelled").to_string())
