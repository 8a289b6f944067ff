"""What happened to a message, and undoing it where the digest proves the undo.

Nothing here changes a verdict.
"""

from tailseal.damage.diagnosis import Diagnosis, diagnose
from tailseal.damage.repairing import Repair, repair
from tailseal.damage.scanning import Finding, salvage, scan

__all__ = ["Diagnosis", "Finding", "Repair", "diagnose", "repair", "salvage", "scan"]
