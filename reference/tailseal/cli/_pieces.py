"""What to tell someone who holds one part or one frame."""

from __future__ import annotations

from tailseal.pieces import Piece


def only_a_piece(piece: Piece) -> str:
    if piece.kind == "part":
        return f"only {piece}; get the whole with `tailseal join`"
    if piece.total == 1:
        return f"the one frame of stream {piece.id}; get its data with `tailseal open --stream`"
    return f"only {piece}; get the whole with `tailseal open --stream` or `tailseal join --stream`"
