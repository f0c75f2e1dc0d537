# All samples are split into shards, classified, and gathered in input order.


rule extract_genes:
    """One job per genome. The output is named by a checksum of all that it depends on, so it needs no input."""
    output:
        genes=WORK_DIRECTORY / "genomes" / "{genome}.tsv",
    log:
        LOG_DIRECTORY / "extract_genes.{genome}.log",
    conda:
        get_conda_environment
    threads: 1
    resources:
        mem_mb=scale_by_attempt(2000),
        runtime=scale_by_attempt(30 + LARGEST_SAMPLE_MB / 5),
    params:
        job=get_job_command,
    shell:
        "{params.job} extract_genes --genes {output.genes:q} 2>&1 | tee {log:q} >&2"


rule split_queries:
    input:
        prediction_fingerprint=get_fingerprint(Stage.PREDICT),
        gene_tables=get_gene_tables,
    output:
        shards=temp(get_shard_paths("queries")),
    log:
        LOG_DIRECTORY / "split_queries.log",
    localrule: True
    conda:
        get_conda_environment
    threads: 1
    resources:
        mem_mb=scale_by_attempt(500 + QUERIES_MB / 4),
        runtime=scale_by_attempt(10 + QUERIES_MB / 300),
    params:
        job=get_job_command,
    shell:
        "{params.job} split_queries --query-shards {output.shards:q} 2>&1 | tee {log:q} >&2"


rule classify:
    """Computes the evidence on each query, which depends on neither its sample nor a threshold."""
    input:
        training_fingerprint=get_fingerprint(Stage.TRAIN),
        prediction_fingerprint=get_fingerprint(Stage.PREDICT),
        model=MODEL,
        queries=WORK_DIRECTORY / "queries" / "{scatteritem}.tsv",
    output:
        evidence=temp(WORK_DIRECTORY / "evidence" / "{scatteritem}.bin"),
    log:
        LOG_DIRECTORY / "classify.{scatteritem}.log",
    conda:
        get_conda_environment
    threads: THREADS
    resources:
        mem_mb=scale_by_attempt(1500 + 5 * MODEL_MB + QUERIES_MB / 8 * CONFIG.execution.keep_query_scores),
        runtime=scale_by_attempt(10 + CLASSIFY_MINUTES / QUERY_SHARD_COUNT),
    params:
        job=get_job_command,
    shell:
        "{params.job} classify_shard --model {input.model:q} --queries {input.queries:q} "
        "--evidence {output.evidence:q} 2>&1 | tee {log:q} >&2"


rule gather_predictions:
    input:
        training_fingerprint=get_fingerprint(Stage.TRAIN),
        prediction_fingerprint=get_fingerprint(Stage.PREDICT),
        model=MODEL,
        evidence=get_shard_paths("evidence", "bin"),
    output:
        predictions=OUTPUT_DIRECTORY / "predictions.tsv",
        counts=OUTPUT_DIRECTORY / "family_counts.tsv",
        mislabels=OUTPUT_DIRECTORY / "suspected_mislabels.tsv",
        domains=OUTPUT_DIRECTORY / "domains.tsv" if CONFIG.workflow.domains else [],
        gff3=OUTPUT_DIRECTORY / "domains.gff3" if CONFIG.workflow.domains else [],
    log:
        LOG_DIRECTORY / "gather_predictions.log",
    localrule: True
    conda:
        get_conda_environment
    threads: 1
    resources:
        mem_mb=scale_by_attempt(1000 + 2 * MODEL_MB + LARGEST_SAMPLE_MB / 2),
        runtime=scale_by_attempt(10 + QUERIES_MB / 300),
    params:
        job=get_job_command,
    shell:
        "{params.job} gather_predictions --model {input.model:q} --evidence {input.evidence:q} "
        "--predictions {output.predictions:q} --counts {output.counts:q} --mislabels {output.mislabels:q} "
        "--domains {output.domains:q} --gff3 {output.gff3:q} 2>&1 | tee {log:q} >&2"
