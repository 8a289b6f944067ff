"""The verifying hook: it tells a model whether the sealed messages that reach it are whole.

A model cannot compute a digest. So at each prompt and each tool's result, the hook takes the text as
the model gets it (`agents/shown.py`), finds the messages in that (`_messages.py`), passes over mere
talk of the format (`_talk.py`), and adds a line for each of the others (`_lines.py`).
"""

from tailseal.arrival._hook import answer_hook, install_hook, uninstall_hook

__all__ = ["answer_hook", "install_hook", "uninstall_hook"]
