"""The peer of `protofam align`. usage: parasail_scores.py ROWS.fasta COLUMNS.fasta OUTPUT.npy"""

import sys

import numpy as np
import parasail
from Bio import SeqIO

rows, columns = ([str(record.seq) for record in SeqIO.parse(path, "fasta")] for path in sys.argv[1:3])
profiles = (parasail.profile_create_sat(row, parasail.blosum62) for row in rows)
scores = [[parasail.sw_striped_profile_sat(profile, column, 12, 1).score for column in columns] for profile in profiles]
np.save(sys.argv[3], scores)
