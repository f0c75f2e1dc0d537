# What follows from the predictions: clusters, provenance, the report, the workbook and the FASTA files per family.


rule cluster_related:
    input:
        model=MODEL,
        predictions=rules.gather_predictions.output.predictions,
        gene_tables=get_gene_tables,
    output:
        clusters=OUTPUT_DIRECTORY / "clusters.tsv",
    log:
        LOG_DIRECTORY / "cluster_related.log",
    conda:
        get_conda_environment
    threads: THREADS
    resources:
        mem_mb=scale_by_attempt(1500 + 5 * MODEL_MB + QUERIES_MB),
        runtime=scale_by_attempt(10 + QUERIES_MB / 20),
    params:
        job=get_job_command,
    shell:
        "{params.job} cluster_related_rows --model {input.model:q} --predictions {input.predictions:q} "
        "--clusters {output.clusters:q} 2>&1 | tee {log:q} >&2"


rule provenance:
    input:
        model=MODEL,
        predictions=rules.gather_predictions.output.predictions,
    output:
        provenance=OUTPUT_DIRECTORY / "provenance.json",
    log:
        LOG_DIRECTORY / "provenance.log",
    localrule: True
    conda:
        get_conda_environment
    threads: 1
    resources:
        mem_mb=scale_by_attempt(500 + 2 * MODEL_MB),
        runtime=scale_by_attempt(10 + QUERIES_MB / 5000),
    params:
        job=get_job_command,
    shell:
        "{params.job} record_provenance --model {input.model:q} --predictions {input.predictions:q} "
        "--provenance {output.provenance:q} 2>&1 | tee {log:q} >&2"


rule report:
    input:
        model=MODEL,
        predictions=rules.gather_predictions.output.predictions,
        family_counts=rules.gather_predictions.output.counts,
        domains=rules.gather_predictions.output.domains if CONFIG.workflow.domains else [],
        clusters=rules.cluster_related.output.clusters,
        provenance=rules.provenance.output.provenance,
        gene_tables=get_gene_tables,
    output:
        page=OUTPUT_DIRECTORY / "report.html",
        workbook=OUTPUT_DIRECTORY / "results.xlsx",
        sample_summary=OUTPUT_DIRECTORY / "sample_summary.tsv",
    log:
        LOG_DIRECTORY / "report.log",
    localrule: True
    conda:
        get_conda_environment
    threads: 1
    resources:
        mem_mb=scale_by_attempt(1500 + 2 * MODEL_MB),
        runtime=scale_by_attempt(10 + QUERIES_MB / 20),
    params:
        job=get_job_command,
    shell:
        "{params.job} render_report --model {input.model:q} --predictions {input.predictions:q} "
        "--counts {input.family_counts:q} --domains {input.domains:q} --clusters {input.clusters:q} "
        "--provenance {input.provenance:q} --page {output.page:q} "
        "--workbook {output.workbook:q} --sample-summary {output.sample_summary:q} 2>&1 | tee {log:q} >&2"


rule extract_families:
    """The output is a marker: Snakemake would delete a directory output together with the user's files in it."""
    input:
        predictions=rules.gather_predictions.output.predictions,
        gene_tables=get_gene_tables,
    output:
        marker=touch(OUTPUT_DIRECTORY / "families" / ".protofam-complete"),
    log:
        LOG_DIRECTORY / "extract_families.log",
    localrule: True
    conda:
        get_conda_environment
    threads: 1
    resources:
        mem_mb=scale_by_attempt(700 + LARGEST_SAMPLE_MB / 2),
        runtime=scale_by_attempt(10 + QUERIES_MB / 100),
    params:
        job=get_job_command,
    shell:
        "{params.job} extract_families --predictions {input.predictions:q} --marker {output.marker:q} "
        "2>&1 | tee {log:q} >&2"
