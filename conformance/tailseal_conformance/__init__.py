"""Score any implementation of Tailseal, as a command, against the vectors."""

from tailseal_conformance._catalog import CannotScore, Vector, load_vectors
from tailseal_conformance._runner import score

__all__ = ["CannotScore", "Vector", "load_vectors", "score"]
