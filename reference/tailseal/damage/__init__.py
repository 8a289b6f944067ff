"""What happened to a message, and undoing it where the digest proves the undo.

Nothing here changes a verdict.
"""

from tailseal.damage._diagnose import Diagnosis, diagnose
from tailseal.damage._repair import Repair, repair
from tailseal.damage._scan import Finding, salvage, scan

__all__ = ["Diagnosis", "Finding", "Repair", "diagnose", "repair", "salvage", "scan"]
