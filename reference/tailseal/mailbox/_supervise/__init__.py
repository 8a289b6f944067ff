"""What runs around an agent: `serve` and its terminal, the hooks, and the guard."""

# `serve` sets these for its agent, whose commands then need no options. agentchute reads them too.
AGENT_VARIABLE = "AGENTCHUTE_AGENT_ID"
TOKEN_VARIABLE = "AGENTCHUTE_SERVE_TOKEN"
