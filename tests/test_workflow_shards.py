"""Shards and the cache in scores/ change no result."""

from evolved_data import name_sequences
from synthetic_data import count_aligned_pairs, read_table, write_fasta, write_labels

import protofam


def test_model_and_tables_are_identical_for_any_shard_count(snakemake, command, evolved, tmp_path):
    members, sisters = ([sequence for _, sequence in rows[:60]] for rows in (evolved.members, evolved.sisters))
    (tmp_path / "samples").mkdir()
    write_fasta(
        tmp_path / "samples" / "a.fasta", name_sequences([*members[:40], *sisters[:40], members[0] + members[1]])
    )
    write_fasta(tmp_path / "samples" / "b.fasta", {"invalid": "XXXX"})
    training = {
        "reference": write_fasta(tmp_path / "reference.fasta", evolved.references),
        "labels": write_labels(tmp_path / "labels.tsv", evolved.labels | {"r24": evolved.labels["r100"]}),
        "unlabelled": write_fasta(tmp_path / "unlabelled.fasta", name_sequences(members[40:], "u")),
        "negatives": write_fasta(tmp_path / "negatives.fasta", name_sequences(sisters[40:], "n")),
        "hierarchy_separator": "/",
    }
    model = protofam.train(**training)
    model.save(tmp_path / "model.protofam")
    outputs = ["-o", tmp_path / "predictions.tsv", "--domains", tmp_path / "domains.tsv"]
    command("predict", tmp_path / "model.protofam", tmp_path / "samples", *outputs)
    for shards in (1, 3):
        outdir = tmp_path / str(shards)
        output = snakemake(
            outdir / "predictions.tsv", **training, queries=tmp_path / "samples", outdir=outdir, shards=shards
        )
        assert output.count("rule classify:") == shards and (
            shards == 1 or output.count("rule fit_families:") == shards
        )
        for name in ("model.protofam", "predictions.tsv", "domains.tsv"):
            assert (outdir / name).read_bytes() == (tmp_path / name).read_bytes(), name
    assert list(read_table(outdir / "suspected_mislabels.tsv")["id"]) == ["r24"]
    assert read_table(outdir / "level_counts.tsv").equals(
        model.level_counts(model.predict(tmp_path / "samples")).astype(str)
    )


def test_more_shards_than_families_or_queries(snakemake, data, tmp_path):
    labels = {name: family for name, family in data.families.items() if family == "kinase"}
    reference = write_fasta(tmp_path / "r.fasta", {name: data.references[name] for name in labels})
    queries, outdir = write_fasta(tmp_path / "q.fasta", {"q": data.references["r0"]}), tmp_path / "out"
    snakemake(
        outdir / "predictions.tsv", reference=reference, family_name="kinase", queries=queries, outdir=outdir, shards=2
    )
    assert list(read_table(outdir / "predictions.tsv")["family"]) == ["kinase"]


def test_rerun_aligns_nothing_unless_a_block_is_corrupt(snakemake, command, data, model_file, tmp_path):
    outdir = tmp_path / "out"

    def count_pairs_of_run(**settings):
        target = outdir / "predictions.tsv"
        output = snakemake(target, model=model_file, queries=data.queries, outdir=outdir, shards=2, **settings)
        options = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
        command("predict", model_file, data.queries, "-o", tmp_path / "expected.tsv", *options)
        assert target.read_bytes() == (tmp_path / "expected.tsv").read_bytes()
        return count_aligned_pairs(output)

    pair_count = count_pairs_of_run()
    assert pair_count > 0 and count_pairs_of_run(max_wrong=0.2, min_identity=60, family_breadth="homology") == 0
    first, second = sorted((outdir / "scores").rglob("*.zip"))
    first.write_bytes(first.read_bytes()[:-30])
    content = bytearray(second.read_bytes())
    content[len(content) // 2] ^= 1
    second.write_bytes(content)
    assert count_pairs_of_run(max_wrong=0.1) == pair_count
    assert count_pairs_of_run(member_fraction=0.1) == 0
