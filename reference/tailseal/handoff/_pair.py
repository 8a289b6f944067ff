"""A *pair*: one source and one target, with the mark and the delivery that they share."""

from __future__ import annotations

from tailseal._support.errors import UsageError
from tailseal._support.notices import Notices
from tailseal.handoff._compare import Comparison, compare
from tailseal.handoff._delivery import Delivery
from tailseal.handoff._links import Links
from tailseal.handoff._marks import read_mark
from tailseal.handoff._project import Project


class Pair:
    """Use it while holding the project's lock, and make a new one after letting that go."""

    def __init__(self, project: Project, source: str, target: str, notices: Notices) -> None:
        if source == target:
            raise UsageError("an agent needs no handoff from itself")
        self.project = project
        self.links = Links(project)
        self.source = source
        self.target = target
        self.delivery = Delivery(project, source, target, notices)

    def unseen(self) -> Comparison:
        """Return what the source has said that the target is not known to have seen."""
        source = self.links.of(self.source)
        mark, problems_of_mark = read_mark(self.delivery.mark_file, source.vendor_name)
        found = compare(source.read_all(), mark)
        return found._replace(problems=[*problems_of_mark, *found.problems])


def pending_pairs(project: Project, notices: Notices) -> list[Pair]:
    pairs = (Pair(project, *ids, notices) for ids in project.pairs_with("pending"))
    return [pair for pair in pairs if pair.delivery.is_pending]
