# From the reference, or from a given model, to the model in the output directory.

if CONFIG.reference.reference:

    rule check_reference:
        input:
            training_fingerprint=get_fingerprint(Stage.TRAIN),
        output:
            training_set=WORK_DIRECTORY / "training_set.zip",
        log:
            LOG_DIRECTORY / "check_reference.log",
        localrule: True
        conda:
            get_conda_environment
        threads: 1
        resources:
            mem_mb=scale_by_attempt(500 + 8 * REFERENCE_MB),
            runtime=scale_by_attempt(10 + REFERENCE_MB / 50),
        params:
            job=get_job_command,
        shell:
            "{params.job} check_reference --training-set {output.training_set:q} 2>&1 | tee {log:q} >&2"

    rule fit_families:
        """Each family's profiles depend on its own members alone, so the model is the same for any number of shards."""
        input:
            training_set=rules.check_reference.output.training_set,
        output:
            families=temp(WORK_DIRECTORY / "family_models" / "{scatteritem}.zip"),
        log:
            LOG_DIRECTORY / "fit_families.{scatteritem}.log",
        conda:
            get_conda_environment
        threads: THREADS
        resources:
            mem_mb=scale_by_attempt(1500 + 20 * REFERENCE_MB + 2 * MODEL_MB / REFERENCE_SHARD_COUNT),
            runtime=scale_by_attempt(10 + REFERENCE_MB / 20 + REFERENCE_MB / REFERENCE_SHARD_COUNT / THREADS),
        params:
            job=get_job_command,
        shell:
            "{params.job} fit_families --training-set {input.training_set:q} --shard {wildcards.scatteritem} "
            "--families {output.families:q} 2>&1 | tee {log:q} >&2"

    rule align_reference:
        """The scores go to the persistent cache; the output only marks the shard as complete."""
        input:
            training_set=rules.check_reference.output.training_set,
        output:
            marker=temp(touch(WORK_DIRECTORY / "reference" / "{scatteritem}.done")),
        log:
            LOG_DIRECTORY / "align_reference.{scatteritem}.log",
        conda:
            get_conda_environment
        threads: THREADS
        resources:
            mem_mb=scale_by_attempt(1500 + 5 * REFERENCE_MB + MATRIX_MB / 20),
            runtime=scale_by_attempt(10 + ALIGN_MINUTES / REFERENCE_SHARD_COUNT),
        params:
            job=get_job_command,
        shell:
            "{params.job} align_reference --training-set {input.training_set:q} --shard {wildcards.scatteritem} "
            "2>&1 | tee {log:q} >&2"

    rule gather_matrix:
        input:
            training_set=rules.check_reference.output.training_set,
            markers=get_shard_paths("reference", "done", "reference"),
        output:
            matrix=OUTPUT_DIRECTORY / "scores" / "reference_matrix.npy",
            rows=OUTPUT_DIRECTORY / "scores" / "reference_matrix_rows.tsv",
        log:
            LOG_DIRECTORY / "gather_matrix.log",
        conda:
            get_conda_environment
        threads: 1
        resources:
            mem_mb=scale_by_attempt(1000 + MATRIX_MB / 3),
            runtime=scale_by_attempt(10 + MATRIX_MB / 2000),
        params:
            job=get_job_command,
        shell:
            "{params.job} gather_matrix --training-set {input.training_set:q} --matrix {output.matrix:q} "
            "--rows {output.rows:q} 2>&1 | tee {log:q} >&2"

    rule train:
        input:
            training_set=rules.check_reference.output.training_set,
            scores=rules.gather_matrix.output if IS_MATRIX_METHOD else [],
            families=get_shard_paths("family_models", "zip", "reference") if REFERENCE_SHARD_COUNT > 1 else [],
        output:
            model=MODEL,
        log:
            LOG_DIRECTORY / "train.log",
        conda:
            get_conda_environment
        threads: THREADS
        resources:
            mem_mb=scale_by_attempt(2000 + 2 * MODEL_MB + 15 * REFERENCE_MB + MATRIX_MB),
            runtime=scale_by_attempt(20 + REFERENCE_MB / THREADS + MATRIX_MB / 100),
        params:
            job=get_job_command,
        shell:
            "{params.job} fit_model --training-set {input.training_set:q} --families {input.families:q} "
            "--model {output.model:q} 2>&1 | tee {log:q} >&2"

elif MODEL.exists() and MODEL.samefile(CONFIG.workflow.model):
    MODEL = CONFIG.workflow.model

else:

    rule copy_model:
        """Validates the given model, and saves it beside the results."""
        input:
            training_fingerprint=get_fingerprint(Stage.TRAIN),
        output:
            model=MODEL,
        log:
            LOG_DIRECTORY / "copy_model.log",
        localrule: True
        conda:
            get_conda_environment
        threads: 1
        resources:
            mem_mb=scale_by_attempt(500 + 3 * MODEL_MB),
            runtime=scale_by_attempt(10),
        params:
            job=get_job_command,
        shell:
            "{params.job} copy_model --model {output.model:q} 2>&1 | tee {log:q} >&2"
