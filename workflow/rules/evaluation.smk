# The target `evaluate`: cross-validation of the configured methods on the reference.


rule evaluate:
    input:
        summary=OUTPUT_DIRECTORY / "evaluation" / "summary.tsv",


rule cross_validate:
    input:
        evaluation_fingerprint=get_fingerprint(Stage.EVALUATE),
    output:
        summary=OUTPUT_DIRECTORY / "evaluation" / "summary.tsv",
    log:
        LOG_DIRECTORY / "cross_validate.log",
    conda:
        get_conda_environment
    threads: THREADS
    resources:
        mem_mb=scale_by_attempt(2000 + 2000 * REFERENCE_MB**2),
        runtime=scale_by_attempt(30 + CONFIG.evaluation.folds * CONFIG.evaluation.repeats * 2 * REFERENCE_MB**2),
    params:
        job=get_job_command,
    shell:
        "{params.job} cross_validate --summary {output.summary:q} 2>&1 | tee {log:q} >&2"
