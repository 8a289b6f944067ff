"""Limits that a command must know before it imports the code that they protect."""

# Above this, a message gets its verdict, but no cause or repair is looked for.
SEARCH_LIMIT = 64 << 20
# Of what an agent sends to a hook.
LARGEST_PAYLOAD = 16 << 20
