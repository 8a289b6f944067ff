"""The handoff profile (spec/handoff.md): what another agent has not seen of a transcript."""

from tailseal.handoff._delta import Change, Delta, delta
from tailseal.handoff._transcript import Problem

__all__ = ["Change", "Delta", "Problem", "delta"]
