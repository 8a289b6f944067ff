"""Helpers that every layer shares: files, locks, the clock and text. Nothing here prints."""
