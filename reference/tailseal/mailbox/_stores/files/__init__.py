"""The file store: a pool as a folder, in agentchute's layout, so that both tools can share it.

spec/mailbox.md lists the layout. No module outside this package knows it.
"""
