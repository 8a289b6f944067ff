"""Inputs that do not start as version 1 does: other versions, bare traces and plain text."""

from tailseal_conformance._recipes.book import BODY, GOOD, Book, sealed
from tailseal_conformance._table import BOM, TRACE, WIDE_TRACE


def write(book: Book) -> None:
    _versions(book)
    _traces(book)
    _no_trace(book)


def _versions(book: Book) -> None:
    for version in (
        b"0",
        b"2",
        b"9",
        b"01",
        b"10",
        b"11",
        b"12",
        b"19",
        b"21",
        b"%d" % (2**32 + 1),
        b"%d" % (2**64 + 1),
    ):
        data = GOOD.replace(b"/1 ", b"/%b " % version)
        book.unsupported(
            f"version-{version.decode()}",
            f"Version {version.decode()}, in an otherwise good envelope.",
            "VERSION ORDER EXIT",
            data,
        )
    for name, purpose, data in [
        ("bare-2", "The input ends after the version.", b"TAILSEAL/2"),
        ("bare-0", "The input ends after a 0.", b"TAILSEAL/0"),
        ("bare-12", "The input ends after a 1 and another digit.", b"TAILSEAL/12"),
        ("begin-line-only", "The begin line alone has version 2.", GOOD.replace(b"/1 ", b"/2 ", 1)),
        ("other-syntax", "Version 2 need not look like version 1.", b"TAILSEAL/2{\0\xff}"),
        ("dotted", "In 2.0 the digits are 2.", b"TAILSEAL/2.0 BEGIN bytes=1\n\n"),
        ("end-line", "Another version's end line comes first.", b"TAILSEAL/2 END bytes=1\n"),
        ("after-bom", "A BOM comes first.", BOM + b"TAILSEAL/2 BEGIN"),
        ("after-padding", "Padding comes first.", b" \t\r\nTAILSEAL/2 BEGIN"),
        ("after-bom-and-padding", "A BOM and padding come first.", BOM + b"\nTAILSEAL/01"),
        ("long-version", "The version has 5,000 digits.", TRACE + b"1" * 5000),
        ("quoting-version-1", "Version 2 wraps an intact envelope.", b"TAILSEAL/2\n" + GOOD),
    ]:
        book.unsupported(name, purpose, "VERSION ORDER", data)
    for name, purpose, data in [
        ("dotted", "In 1.1 the digits are 1.", b"TAILSEAL/1.1"),
        ("1a", "In 1a the digits are 1.", GOOD.replace(b"/1 ", b"/1a ")),
        ("1-colon", "A colon, next to 9 in ASCII, is no digit.", b"TAILSEAL/1:"),
        ("1-slash", "A slash, next to 0 in ASCII, is no digit.", b"TAILSEAL/1/"),
        ("letter", "A letter is no version.", b"TAILSEAL/x"),
        ("colon", "A trace with a colon where the version should be.", b"TAILSEAL/:"),
        ("missing", "There is no version.", GOOD.replace(b"/1 ", b"/ ")),
        ("negative", "A sign is no digit.", b"TAILSEAL/-2 BEGIN"),
        ("after-space", "A space stands before the digits.", b"TAILSEAL/ 2"),
        ("arabic-digit", "A digit that is not ASCII.", "TAILSEAL/\u0662 BEGIN".encode()),
        (
            "1-arabic-digit",
            "A 1, then a digit that is not ASCII.",
            "TAILSEAL/1\u0662 BEGIN".encode(),
        ),
        ("after-text", "Version 2 is only mentioned.", b"see TAILSEAL/2"),
        ("on-second-line", "Version 2 starts a later line.", b"see\nTAILSEAL/2 BEGIN"),
        ("after-partial-bom", "Part of a BOM is ordinary text.", b"\xef\xbbTAILSEAL/2"),
        ("after-form-feed", "A form feed is no padding.", b"\fTAILSEAL/2"),
        (
            "in-utf-16",
            "Version 2 in UTF-16 is only a trace.",
            "TAILSEAL/2 BEGIN".encode("utf-16-le"),
        ),
    ]:
        book.altered(f"version-{name}", purpose, "UNSUPPORTED ORDER", data)


def _traces(book: Book) -> None:
    text = GOOD.decode()
    for name, purpose, data in [
        ("head-lost", "The begin line is gone.", GOOD[30:]),
        ("head-lost-one-byte", "The first byte is gone.", GOOD[1:]),
        ("end-line-only", "Only the end line arrived.", GOOD[GOOD.rindex(TRACE) :]),
        (
            "head-lost-quoting",
            "The head is gone, up to an envelope that the body quotes.",
            sealed(GOOD)[28:],
        ),
        ("trace-last", "The trace is the last nine bytes.", BODY + TRACE),
        ("trace-in-line", "A trace in the middle of a word.", b"xTAILSEAL/y\n"),
        ("trace-after-nul", "A trace after NUL and invalid UTF-8.", b"\0\xff\xe6" + TRACE),
        ("trace-after-t", "The first letter is doubled.", b"T" + TRACE),
        ("trace-after-false-start", "A false start overlaps the trace.", b"TAILTAILSEAL/"),
        (
            "trace-after-near-miss",
            "A near miss comes just before the trace.",
            b"x TAILSEAL" + TRACE,
        ),
        ("trace-after-partial-bom", "The trace starts where a BOM breaks off.", BOM[:1] + TRACE),
        (
            "utf-16-le-bom",
            "UTF-16LE with its mark, as PowerShell's `>` writes.",
            b"\xff\xfe" + text.encode("utf-16-le"),
        ),
        ("utf-16-le", "UTF-16LE with no mark starts with a matching T.", text.encode("utf-16-le")),
        ("utf-16-be-bom", "UTF-16BE with its mark.", b"\xfe\xff" + text.encode("utf-16-be")),
        ("utf-16-be", "UTF-16BE with no mark.", text.encode("utf-16-be")),
        (
            "utf-16-head-lost",
            "UTF-16 that lost its head at an odd offset.",
            text.encode("utf-16-le")[61:],
        ),
        ("utf-16-trace-only", "Exactly the 17 bytes.", WIDE_TRACE),
        ("utf-16-trace-after-t", "The first letter is doubled, in UTF-16.", b"xT\0" + WIDE_TRACE),
        (
            "utf-16-trace-after-letters",
            "A UTF-16 trace follows matching letters.",
            b"TAILS" + WIDE_TRACE,
        ),
        (
            "trace-after-utf-16-letters",
            "A trace follows the start of a UTF-16 one.",
            WIDE_TRACE[:8] + TRACE,
        ),
    ]:
        book.altered(name, purpose, "ORDER", data)


def _no_trace(book: Book) -> None:
    for name, purpose, data in [
        ("plain-text", "Plain text.", BODY),
        ("one-letter", "One letter that starts no envelope.", b"x"),
        ("one-nul", "One NUL.", b"\0"),
        ("binary", "Every byte value.", bytes(range(256))),
        ("form-feed", "A form feed is no padding.", b"\f"),
        ("vertical-tab", "A vertical tab is no padding.", b" \v"),
        ("both-ends-lost", "Both lines are gone.", GOOD[30:40]),
        ("digest-only", "Only the tail of the end line survives.", GOOD[GOOD.rindex(TRACE) + 1 :]),
        ("no-slash", "The name with no slash, then an LF.", b"TAILSEAL\n"),
        ("backslash", "The name with a backslash.", b"TAILSEAL\\1 BEGIN"),
        ("escaped-slash", "JSON's optional escape breaks the trace.", b'"TAILSEAL\\/1 BEGIN"'),
        ("lower-case", "A whole envelope in lower case.", GOOD.lower()),
        ("letters-then-lf", "The first letters, then an LF.", b"TAIL\n"),
        ("starts-with-t", "Text that starts with a T.", b"The end.\n"),
        ("letters-last", "Text that ends one byte short of a trace.", b"see TAILSEAL"),
        ("split-by-lf", "An LF inside the trace.", b"TAIL\nSEAL/1 BEGIN"),
        ("split-by-invalid-byte", "An invalid byte inside the trace.", b"TAIL\xffSEAL/1"),
        ("high-bit", "A trace whose first letter has the high bit set.", b"\xd4AILSEAL/1"),
        ("bom-then-text", "Plain text after a BOM.", BOM + BODY),
        ("bom-twice", "A second BOM is ordinary text.", BOM + BOM),
        ("bom-after-padding", "A BOM after padding is ordinary text.", b" " + BOM),
        ("partial-bom-after-padding", "A BOM cannot start after padding.", b"\n\xef"),
        ("partial-bom-then-letters", "Part of a BOM, then the first letters.", b"\xef\xbbTAIL"),
        ("partial-bom-then-padding", "Part of a BOM, then padding.", b"\xef\n"),
        ("bom-without-first-byte", "The last two bytes of a BOM.", BOM[1:]),
        ("utf-16-text", "Plain text in UTF-16.", b"\xff\xfe" + BODY.decode().encode("utf-16-le")),
        ("utf-16-mark-only", "UTF-16's mark alone.", b"\xff\xfe"),
        ("utf-16-one-short", "16 of the 17 bytes.", WIDE_TRACE[:-1]),
        ("one-nul-inside", "One NUL inside the trace.", b"TAIL\0SEAL/1"),
        (
            "utf-16-one-nul-missing",
            "A UTF-16 trace that lacks its last NUL.",
            WIDE_TRACE[:-2] + b"/\0",
        ),
        ("utf-16-other-filler", "Spaces where the NULs would be.", WIDE_TRACE.replace(b"\0", b" ")),
        ("utf-32", "UTF-32 is no trace.", GOOD.decode().encode("utf-32-le")),
    ]:
        book.unsealed(name, purpose, "ORDER EXIT", data)
