"""For the suites whose wrong implementations are subclasses of a right one."""

import re


def lister(faults):
    """Return a decorator that lists a class by name: `SkipsTheDigest` is `skips-the-digest`."""

    def caught_by(vector):
        def register(fault):
            fault.description, fault.caught_by = fault.__doc__, vector
            faults[re.sub("(?<=.)(?=[A-Z])", "-", fault.__name__).lower()] = fault
            return fault

        return register

    return caught_by
