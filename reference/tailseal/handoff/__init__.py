"""The handoff profile (spec/handoff.md): what one agent has not seen of another's transcript.

`delta` compares one transcript with one mark. `Handoff` delivers such deltas between the agents of
a project. To learn how, read `_compare.py`, `_states.py` and `_evidence.py`, in that order.
"""

from tailseal.agents.hooks import HookResult, SettingsResult
from tailseal.agents.transcript import Problem
from tailseal.handoff._delta import AuditChange, Change, Delta, delta
from tailseal.handoff._evidence import TokenError
from tailseal.handoff._results import (
    AckResult,
    CancelResult,
    LaunchResult,
    LinkResult,
    LinkStatus,
    PairStatus,
    PrepareResult,
    PreviewResult,
    ReadResult,
    SessionInfo,
    StatusResult,
)
from tailseal.handoff._service import Handoff

__all__ = [
    "AckResult",
    "AuditChange",
    "CancelResult",
    "Change",
    "Delta",
    "Handoff",
    "HookResult",
    "LaunchResult",
    "LinkResult",
    "LinkStatus",
    "PairStatus",
    "PrepareResult",
    "PreviewResult",
    "Problem",
    "ReadResult",
    "SessionInfo",
    "SettingsResult",
    "StatusResult",
    "TokenError",
    "delta",
]
