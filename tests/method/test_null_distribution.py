"""Proteins that are unrelated to every family are not called, however they resemble one."""

import numpy as np
import pytest
from evolved_data import (
    build_reference,
    evolve_family,
    generate_coiled_coil,
    generate_low_complexity,
    name_sequences,
    shuffle_sequence,
)
from scipy.stats import binom

import protofam
from protofam.sequences.alphabet import generate_random_proteins

HIS_TAG = "MGSSHHHHHHSSGLVPRGSH"
SAMPLE_SIZE = 300
COILED_COIL_FAILURE = pytest.mark.xfail(reason="heptads are directional, so the reversed query does not cancel them")


def generate_membrane_protein(rng):
    helices = ("".join(rng.choice(list("LLLIIVVFFAAGM"), 22)) for _ in range(6))
    return "".join(helix + loop for helix, loop in zip(helices, generate_random_proteins([10] * 6, rng), strict=True))


def generate_core(rng):
    return generate_random_proteins([rng.integers(60, 200)], rng)[0]


GENERATORS = {
    "random": generate_core,
    "low-complexity": lambda rng: generate_core(rng) + generate_low_complexity(100, rng),
    "glutamine-rich": lambda rng: generate_core(rng) + "".join(rng.choice(list("QQQQPH"), 60)),
    "coiled-coil": lambda rng: generate_core(rng) + generate_coiled_coil(250, rng),
    "membrane": generate_membrane_protein,
    "tagged": lambda rng: HIS_TAG + generate_core(rng),
}


@pytest.fixture(scope="module")
def families():
    """Sixteen members per family. Some families carry a feature that one of GENERATORS imitates."""
    rng = np.random.default_rng(3)
    families = {f"f{index}": evolve_family(150, 0.5, 16, rng) for index in range(12)}
    families["f0"] = [HIS_TAG + member for member in families["f0"]]
    families["f1"] = [member + generate_coiled_coil(200, rng) for member in families["f1"]]
    families["f2"] = [member + "".join(rng.choice(list("QQQQPH"), 60)) for member in families["f2"]]
    families["f3"] = [member + generate_membrane_protein(rng) for member in families["f3"]]
    families["f4"] = [member + generate_low_complexity(80, rng) for member in families["f4"]]
    return families


@pytest.fixture(scope="module")
def biased_model(families):
    return protofam.train(*build_reference({name: members[:10] for name, members in families.items()}))


@pytest.mark.parametrize(
    ("kind", "family_breadth"),
    [
        *((kind, "reference") for kind in GENERATORS),
        *((kind, "homology") for kind in GENERATORS if kind != "coiled-coil"),
        pytest.param("coiled-coil", "homology", marks=COILED_COIL_FAILURE),
    ],
)
def test_non_members_get_at_most_one_call(biased_model, rng, kind, family_breadth):
    queries = name_sequences(GENERATORS[kind](rng) for _ in range(SAMPLE_SIZE))
    assert (biased_model.predict(queries, family_breadth=family_breadth)["status"] == "assigned").sum() <= 1


@pytest.mark.parametrize("kind", GENERATORS)
def test_members_are_called_among_non_members(biased_model, families, rng, kind):
    members = [(name, member) for name, sequences in families.items() for member in sequences[10:]]
    sequences = [member for _, member in members] + [GENERATORS[kind](rng) for _ in range(SAMPLE_SIZE)]
    calls = biased_model.predict(name_sequences(sequences))["family"]
    assert np.mean(calls[: len(members)] == [name for name, _ in members]) >= 0.9
    assert (calls[len(members) :] != "").sum() <= binom.ppf(0.99, (calls != "").sum(), 0.015)


def test_shuffled_members_get_at_most_one_call(biased_model, families, rng):
    shuffled = [shuffle_sequence(member, rng) for members in families.values() for member in members * 5]
    statuses = biased_model.predict(name_sequences(shuffled))["status"]
    assert (statuses == "assigned").sum() <= 1 and (statuses == "no_family").mean() >= 0.98


def test_tag_changes_no_call_and_is_noted(biased_model, families):
    member = families["f5"][-1]
    table = biased_model.predict({"plain": member, "tagged": HIS_TAG + member, "f0": families["f0"][-1][20:]})
    assert list(table["family"]) == ["f5", "f5", "f0"] and list(table["note"].str.contains("tag")) == [0, 1, 0]
    assert table["query_start"][1] == table["query_start"][0] + len(HIS_TAG)


@pytest.mark.parametrize("carrier_count", [1, 2, 3])
def test_unlabelled_domain_of_a_few_references_is_no_evidence(families, rng, carrier_count):
    domains = evolve_family(130, 0.3, 20 + carrier_count, rng)
    references = {name: members[:12] for name, members in families.items() if name > "f4"}
    for index, domain in enumerate(domains[20:]):
        references["f5"][index] += domain
    members = [member for name in references for member in families[name][12:]]
    table = protofam.train(*build_reference(references)).predict(name_sequences(domains[:20] + members))
    assert (table["status"][:20] == "assigned").sum() <= 1 and (table["status"][20:] == "assigned").mean() >= 0.9


def test_single_family_with_disordered_regions_calls_no_disordered_protein(rng):
    def generate_disorder():
        return "".join(rng.choice(list("SSSNNTTPQQKDEA"), rng.integers(150, 400)))

    members = [generate_disorder() + domain for domain in evolve_family(70, 0.5, 17, rng)]
    model = protofam.train(*build_reference({"domain": members[:7]}))
    others = [generate_core(rng) + generate_disorder() for _ in range(SAMPLE_SIZE)]
    statuses = model.predict(name_sequences(members[7:] + others))["status"]
    assert (statuses[:10] == "assigned").sum() >= 8 and (statuses[10:] == "no_family").mean() >= 0.98
