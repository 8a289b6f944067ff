"""What runs around a served agent: `serve`, its terminal, and the guard."""
