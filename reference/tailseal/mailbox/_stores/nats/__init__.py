"""A pool on a NATS server with JetStream. spec/mailbox-nats.md has the layout, and its reasons.

    store.py, inbox.py      the store protocol: records, and each agent's mail
    state.py, entries.py    which of an inbox's messages wait, and the list of them
    entries.py, state.py      the messages' bytes; when each was archived or quarantined
    chunks.py               bytes that only their owner can read
    streams.py              writes that are stored once, and reads that are up to date
    server.py               requests that outlast a failover; the server's clock
    connection.py           requests and wake-ups; only it and dialling.py import nats-py
    address.py                the servers that may be sent a credential
    address.py, layout.py   where the server is and how to log in; the names of subjects

Imports go down that list. `store.py`, `pruning.py`, `examine.py` and `accounts.py` are for the operator.
"""
