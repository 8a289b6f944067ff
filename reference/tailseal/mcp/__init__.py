"""`tailseal mcp`: the services as tools of the Model Context Protocol. It needs the extra `[mcp]`.

This is a front end, as `cli/` is. Each tool calls one operation, and puts its result into words.
"""
