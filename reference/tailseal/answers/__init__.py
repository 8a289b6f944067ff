"""The answers that agents gave lately, so that a piece of one is known for what it is.

Nobody has to seal anything. An agent's hook gets its whole answer at the end of a turn, and `keeping.py`
seals it there, out of band. When text later reaches another session, `matching.py` looks in it for the
start or the end of such an answer without the rest.

`store.py` and `pipes.py` run at every prompt or tool's result, so they import next to nothing.
"""
