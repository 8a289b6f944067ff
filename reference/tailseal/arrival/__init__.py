"""The hook that an agent runs when something arrives: a prompt, or a tool's call or result.

`_hook.py` is the one process for each event. It asks mail and the handoff what they have to add, and
itself tells the model whether the sealed messages that reach it are whole.

A model cannot compute a digest. So the hook takes the text as the model gets it (`agents/shown.py`),
tells messages from mentions of the format (`_mentions.py`) and from excerpts of files (`_excerpts.py`),
and adds a line for each (`_verdicts.py`). `_answers.py` does the same for answers that nobody sealed.
"""

from tailseal.arrival._hook import answer_event, answer_hook, install_hook, uninstall_hook

__all__ = ["answer_event", "answer_hook", "install_hook", "uninstall_hook"]
