"""The agents' sessions in one repository, and which id each of them has.

A *session* is one conversation of an agent. The id that `setup` was given is a *base*, and each live
session has an id of its own: `alice`, `alice-2`, and so on. Its hooks, its MCP server and its shell
commands are separate processes, so they meet in one file, the *register*.

`register.py` is that file, and `joining.py` finds a process's session in it or adds one.
"""
