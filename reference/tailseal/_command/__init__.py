"""What the two programs, `tailseal` and `tailseal-conformance`, share as front ends.

All printing goes through here. The library lies below this package and cannot import it.
"""
