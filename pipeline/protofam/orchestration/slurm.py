"""Adapts the SLURM profile to the cluster."""

import re
import subprocess
import sys

# The executor plugin lengthens its polling interval up to this.
_MAX_POLLING_SECONDS = 180


def select_status_command() -> str:
    """Return "sacct" if the cluster has an accounting database, and otherwise "squeue".

    squeue forgets a finished job after MinJobAge seconds, and the plugin then waits for that job forever.
    """
    try:
        configuration = subprocess.run(
            ["scontrol", "show", "config"], capture_output=True, text=True, timeout=60
        ).stdout
    except OSError, subprocess.TimeoutExpired:
        return "squeue"
    if re.search(r"^AccountingStorageType *= *accounting_storage/slurmdbd", configuration, re.M):
        return "sacct"
    min_job_age = re.search(r"^MinJobAge *= *(\d+)", configuration, re.M)
    if min_job_age and 0 < int(min_job_age[1]) <= _MAX_POLLING_SECONDS:
        print(
            f"protofam: warning: SLURM has no accounting database and a MinJobAge of {min_job_age[1]} s, so Snakemake "
            "can miss the end of a job. If the run stalls, interrupt it and run it again",
            file=sys.stderr,
        )
    return "squeue"
