"""The substitution matrix, the gap costs and their Karlin-Altschul statistics."""

from dataclasses import KW_ONLY, dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import parasail

from protofam.alignment.finite_size import compute_log_area, get_default_gap_costs, read_gumbel_parameters
from protofam.arrays import FloatArray, IntArray
from protofam.errors import InputError
from protofam.sequences.alphabet import ALPHABET, BACKGROUND_FREQUENCIES, generate_random_proteins
from protofam.settings import TrainingConfig

# parasail's "blosum80" is in third bits, and BLAST's in half bits.
_PARASAIL_NAMES = frozendict({"blosum80-third-bit": "blosum80"})
_MATRIX_DEFAULT = cast(int, None)
# From length 250 to 1,000, random scores grow by at most 1.44 under BLAST's gap costs, and by 4 in the linear regime.
_MAX_SCORE_GROWTH = 1.6


@cache
def _load_parasail_matrix(name: str) -> Any:
    if name == "blosum80":
        return parasail.Matrix(str(Path(__file__).with_name("blosum80.txt")))
    return getattr(parasail, _PARASAIL_NAMES.get(name, name), None) if name.startswith(("blosum", "pam")) else None


@dataclass(frozen=True)
class Scoring:
    """A scoring scheme. A gap of length k costs `gap_open + k * gap_extend`, as in BLAST.

    Attributes:
        matrix: The name of a BLOSUM or PAM matrix.
        gap_open, gap_extend: By default BLASTP's for `matrix`, or else BLOSUM62's converted to its scale.
        stored_parameters: Lambda and K from a model file, which override the defaults of `karlin_altschul`.

    Raises:
        InputError: If the matrix is unknown or a gap cost is out of range.
    """

    matrix: str = TrainingConfig.matrix
    gap_open: int = _MATRIX_DEFAULT
    gap_extend: int = _MATRIX_DEFAULT
    _: KW_ONLY
    stored_parameters: tuple[float, float] | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        TrainingConfig(**self.to_settings())  # Validates the types and ranges.
        object.__setattr__(self, "matrix", self.matrix.lower())
        if self.parasail_matrix is None:
            raise InputError(f"unknown matrix {self.matrix!r}: use a name such as blosum62 or pam70")
        if self.gap_open is None or self.gap_extend is None:
            for name, default in zip(("gap_open", "gap_extend"), self._compute_default_gap_costs(), strict=True):
                if getattr(self, name) is None:
                    object.__setattr__(self, name, default)

    @classmethod
    def from_config(cls, config: TrainingConfig) -> Self:
        return cls(config.matrix, cast(int, config.gap_open), cast(int, config.gap_extend))

    def to_settings(self) -> dict[str, Any]:
        """Return the equivalent settings by name."""
        return {"matrix": self.matrix, "gap_open": self.gap_open, "gap_extend": self.gap_extend}

    @property
    def substitution_table(self) -> IntArray:
        """The substitution scores, indexed by residue code."""
        table: IntArray = self.parasail_matrix.matrix[: len(ALPHABET), : len(ALPHABET)]
        return table

    @property
    def parasail_matrix(self) -> Any:
        return _load_parasail_matrix(self.matrix)

    @property
    def cache_key(self) -> str:
        """Identifies cached scores. Existing caches use the name "blosum80" for the third-bit table."""
        return f"{'blosum80-half-bit' if self.matrix == 'blosum80' else self.matrix}-{self.gap_open}-{self.gap_extend}"

    @property
    def parasail_gaps(self) -> tuple[int, int]:
        """The gap costs in parasail's convention, where the opening cost includes the first residue."""
        return self.gap_open + self.gap_extend, self.gap_extend

    @cached_property
    def karlin_altschul(self) -> tuple[float, float]:
        """Lambda and K: BLAST's for its default gap costs, or else a moment fit of a Gumbel to random scores."""
        if self.stored_parameters:
            return self.stored_parameters
        if get_default_gap_costs(self.matrix) == (self.gap_open, self.gap_extend):
            return read_gumbel_parameters()[self.matrix, self.gap_open, self.gap_extend][:2]
        length = 500
        scores = self._score_random_pairs(length, 40)
        lambda_ = np.pi / (np.std(scores) * np.sqrt(6))
        return float(lambda_), float(np.exp(lambda_ * np.mean(scores) - np.euler_gamma) / length**2)

    def compute_log_evalue(self, scores: IntArray | int, search_space: IntArray | FloatArray | float) -> FloatArray:
        """Return ln E = ln(K m n) − λ S (Karlin and Altschul 1990), without a finite-size correction.

        Args:
            scores: The raw scores S.
            search_space: The product m n of the query length and the target or database length.
        """
        lambda_, k = self.karlin_altschul
        log_evalues: FloatArray = np.log(k * np.asarray(search_space, float)) - lambda_ * scores
        return log_evalues

    def compute_corrected_log_evalue(
        self,
        scores: IntArray | int,
        query_lengths: IntArray | int,
        target_lengths: IntArray | int,
        database_length: float,
    ) -> FloatArray:
        """Return ln E as BLASTP reports it: ln(K A N / n) − λ S, with the area A of `compute_log_area`.

        The arrays are broadcast. For a scoring that BLAST does not support, A is the uncorrected m n.

        Args:
            scores: The raw scores S.
            query_lengths: m.
            target_lengths: The length n of each aligned database sequence.
            database_length: The total number of residues N.
        """
        parameters = read_gumbel_parameters().get((self.matrix, self.gap_open, self.gap_extend))
        if parameters is None:
            return self.compute_log_evalue(scores, query_lengths * float(database_length))
        log_area = compute_log_area(parameters, self.gap_open + self.gap_extend, scores, query_lengths, target_lengths)
        log_evalues: FloatArray = np.log(parameters.k * database_length / target_lengths) + log_area
        return log_evalues - parameters.lambda_ * scores

    def check_logarithmic_regime(self) -> None:
        """Raise an InputError if gaps are so cheap that random scores grow linearly with the sequence length.

        The Gumbel distribution, and so every E-value, holds only for logarithmic growth (Arratia and Waterman 1994).
        """
        if (self.matrix, self.gap_open, self.gap_extend) in read_gumbel_parameters():
            return
        if np.mean(self._score_random_pairs(1000, 8)) > _MAX_SCORE_GROWTH * np.mean(self._score_random_pairs(250, 8)):
            gap_open, gap_extend = self._compute_default_gap_costs()
            raise InputError(
                f"gap_open {self.gap_open} and gap_extend {self.gap_extend} are too low for {self.matrix}: random "
                f"scores grow linearly with length, so E-values are invalid. Omit both, for {gap_open} and {gap_extend}"
            )

    def _score_random_pairs(self, length: int, count: int) -> list[int]:
        """Return the scores of `count` random proteins against `count` others."""
        proteins = generate_random_proteins([length] * 2 * count, np.random.default_rng(0))
        return [
            parasail.sw_scan_16(query, target, *self.parasail_gaps, self.parasail_matrix).score
            for query in proteins[:count]
            for target in proteins[count:]
        ]

    def _compute_default_gap_costs(self) -> tuple[int, int]:
        if published := get_default_gap_costs(self.matrix):
            return published
        # The ungapped lambda is the positive root of sum(p_i p_j exp(lambda s_ij)) = 1, and gives nats per score unit.
        candidates = np.linspace(0.02, 1, 981)
        exponentials = np.exp(candidates[:, None, None] * self.substitution_table[:20, :20])
        lambda_ = candidates[np.argmax(exponentials @ BACKGROUND_FREQUENCIES @ BACKGROUND_FREQUENCIES > 1)]
        # BLOSUM62's costs, 11 and 1, are about 3.4 and 0.3 nats.
        return round(3.4 / lambda_), int(np.ceil(0.3 / lambda_))
