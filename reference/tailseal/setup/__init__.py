"""Setting an agent up in a project, and finding out why that does not work. It needs Python 3.11.

An agent that is set up has four things in the project's own files: the hooks, the MCP
server, a permission for that server's tools, and a standing instruction. `_plan.py` makes those
changes in memory. `set_up` and `undo` save them, and `doctor` sees whether any is left to make.

No setting is written outside the project. Trust is kept in the user's home, so it stays theirs to give.
"""

from tailseal.setup._changing import set_up, undo
from tailseal.setup._doctor import doctor
from tailseal.setup._results import DoctorResult, FileChange, SetupFinding, SetupResult

__all__ = ["DoctorResult", "FileChange", "SetupFinding", "SetupResult", "doctor", "set_up", "undo"]
