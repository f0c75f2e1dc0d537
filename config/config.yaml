# Change a setting with `--config key=value`, or in a copy of this file given with `--configfile`.
# Without inputs, the workflow runs the example in resources/example.

reference: null # a sequence file, or a directory with one file per family
labels: null # a table of id and family; not needed for a directory
model: null # a trained model, instead of reference and labels
queries: null # a proteome or genome file, or a directory of them
unlabelled: null # proteins for semi-supervised training, such as the queries
negatives: null # known non-members; no call resembles one more than its family
outdir: null # results/example for the example, and otherwise results/run

label_pattern: null # a regular expression whose first group takes the family from the FASTA header
family_name: null # makes a reference without labels one family of this name
id_column: null # the heading of the table's id column
family_column: null # the heading of the table's family column
genetic_code: null # the NCBI translation table for nucleotide queries; null detects 11 or 4

max_wrong: 0.015 # the target false discovery rate; lower is stricter
family_breadth: reference # or homology: every significant homologue is a member, as in a Pfam search
member_fraction: null # the expected fraction of members, which makes rows independent; null estimates it per sample
min_identity: null # further conditions for a call, on the columns identity, reference_coverage and evalue
min_coverage: null
max_evalue: null
error_rate: 0.05 # the rate at which prediction sets miss the true family
domains: true

hierarchy_separator: null # splits labels into levels, such as / or .
method: auto
measure: significance # the dissimilarity measure for the papers' methods
matrix: blosum62
gap_open: null # a gap of length k costs gap_open + k * gap_extend; null is the matrix's default
gap_extend: null
seed: 0

# These change the run time and the disk usage, but no result.
engine: auto # or parasail
shards: null # the number of jobs that share training, and the queries; null is one per 5 MB and per 20 MB
threads: null # per alignment job, limited by the available cores; null is 8
keep_query_scores: true

# For the target `evaluate`.
methods: null # comma-separated method names; null is auto,best-hit
folds: 10
repeats: 10
group_relatives: false
learning_curves: false
