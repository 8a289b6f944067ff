"""Wrong splitters, writers of streams, mailboxes and handoffs, each wrong in one way.

Wrong readers are in the runner's own `_wrong/`, since they give hints. `plumbing.py` has faults of I/O.

A suite is worth only as much as the mistakes that it catches. Each suite has a module here, with:

    FAULTS                  the mistakes by name, each with a vector that catches it
    run(fault, arguments)   the implementation with that mistake in it, or with none

`launch.py` makes a command of one. To add a mistake, write it from the spec, and score it against
its whole suite. If it passes, the suite lacks a vector.
"""
