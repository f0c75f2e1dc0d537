# Jobs go to the default partition. To choose another, or an account, add:
#   default-resources: { slurm_partition: NAME, slurm_account: NAME }
__use_yte__: true
__definitions__:
  - from protofam.orchestration.slurm import select_status_command
executor: slurm
jobs: 100
# Any node has two cores. Raise this for a large reference, whose training is one job.
max-threads: 2
# Each retry doubles a job's memory and time.
retries: 2
latency-wait: 60
local-cores: 2
# sacct if the cluster has an accounting database, and otherwise squeue.
slurm-status-command: ?select_status_command()
# With sbatch --wrap, a shell would expand "$" in paths.
slurm-pass-command-as-script: true
slurm-init-seconds-before-status-checks: 10
