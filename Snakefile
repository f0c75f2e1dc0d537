# protofam: a family for each protein. The settings are in config/config.yaml.

from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
ROOT_DIRECTORY = Path(str(workflow.current_basedir))


configfile: ROOT_DIRECTORY / "config" / "config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/reference.smk"
include: "workflow/rules/queries.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/evaluation.smk"


rule all:
    default_target: True
    input:
        model=MODEL,
        predictions=rules.gather_predictions.output,
        provenance=rules.provenance.output,
        report=rules.report.output,
        families=rules.extract_families.output,
