"""Mail for agents' sessions, each under its own id (see `tailseal.sessions`).

service.py     finds a process's session, and answers its hooks
serving.py     what an MCP server does for its sessions
watching.py    a server's watch on each inbox, and the wake-up
record.py      what the pool says of a session, and what that means for a sender
"""
