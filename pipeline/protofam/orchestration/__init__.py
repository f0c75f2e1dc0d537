"""Support for the Snakemake workflow: configuration, fingerprints, locks, shards and jobs."""
