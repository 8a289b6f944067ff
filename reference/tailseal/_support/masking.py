"""Hide what has the form of a well-known credential, before a text goes to another agent.

Each byte of a secret becomes a star, so that sizes and offsets stay as they were.
"""

from __future__ import annotations

import re
from typing import NamedTuple

_TOKENS = [
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}",  # Anthropic, OpenAI and OpenRouter.
    r"sk-(?=[A-Za-z]*[0-9])[A-Za-z0-9]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",  # Stripe.
    r"whsec_[A-Za-z0-9+/=]{24,}",
    r"gh[pousr]_[A-Za-z0-9]{30,}",  # GitHub.
    r"github_pat_\w{30,}",
    r"gl(?:pat|dt|rt|ptt)-[\w.-]{20,}",  # GitLab.
    r"xox[abeoprs]-[A-Za-z0-9-]{10,}",  # Slack.
    r"xapp-[0-9]-[A-Za-z0-9-]{10,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS.
    r"AIza[\w-]{35}",  # Google.
    r"(?:ya29\.|GOCSPX-)[\w.-]{20,}",
    r"(?:xai-|gsk_|hf_|npm_|pplx-|dop_v1_|shpat_|r8_)[A-Za-z0-9]{30,}",
    r"pypi-AgE[\w-]{40,}",
    r"SG\.[\w-]{16,}\.[\w-]{30,}",  # SendGrid.
    r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",  # A JSON Web Token.
]
_NAME = r"(?i:password|passwd|passphrase|_pwd|_pass|secret(?:[_-]?access)?(?:[_-]?key)?|(?:api|access|private)[_-]?key|token)"
# The group `secret` is what gets masked. A name that an escaped line end precedes still starts a word.
_FORMS = [
    rf"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt]))(?P<secret>{'|'.join(_TOKENS)})",
    r"-----(?!END)[A-Z ]{1,36}PRIVATE KEY(?: BLOCK)?-----"
    r"(?P<secret>(?:\s|\\[nr]|[A-Z][\w-]+: [^\n]{0,80}|[A-Za-z0-9+/=]{20,}|[A-Za-z0-9+/=]+(?=\s*(?:\\n)?(?:-----|=|\Z)))+)",
    r"://[^\s/:@\"']{0,200}:(?P<secret>[^\s/\"']{1,200})@(?=[\w\[])",
    r"(?i:\bauthorization\b\W{1,5}(?:bearer|basic|token) )(?P<secret>[\w.~+/=-]{8,})",
    r"hooks\.slack\.com/services/\w+/\w+/(?P<secret>\w{20,})",
    rf"{_NAME}\\?[\"']? ?(?::=|=>?|:) ?\\?(?P<quote>[\"'])(?P<secret>[^\"'\n\\]{{4,200}})\\?(?P=quote)",
    rf"(?:{_NAME}(?:=|: )|--password[ =])(?P<secret>[^\s\"'`,;&\\]{{4,200}})",
]
_FIRST_ASSIGNMENT = 5
# A value that is a variable, a template, a path or a word such as None is code, and no secret.
_PLACEHOLDER = re.compile(r"[$<{%*(\[]|[~.]?/|(?i:none|null|true|false|x+|\.+)\Z")
_CODE = re.compile(r"[A-Za-z_]+(?:\.\w+)*(?:[(\[<].*|[)\]}:.?!]*)|[0-9]+[)\]}]*")
_IN_CAPITALS = re.compile(r"[A-Z_]{4,}=")


class Masked(NamedTuple):
    text: str
    secrets: int  # How many were masked.


def mask(text: str) -> Masked:
    """Return the text with its credentials masked. Ordinary code, hashes and ids stay."""
    secrets = 0
    for number, form in enumerate(_FORMS):
        pieces, done = list[str](), 0
        for found in re.finditer(form, text):
            if _is_secret(found, is_assigned=number >= _FIRST_ASSIGNMENT):
                pieces += text[done : found.start("secret")], _stars(found["secret"])
                done, secrets = found.end("secret"), secrets + 1
        text = "".join([*pieces, text[done:]])
    return Masked(text, secrets)


def _is_secret(found: re.Match[str], *, is_assigned: bool) -> bool:
    value = found["secret"]
    if not value.strip() or _PLACEHOLDER.match(value):
        return False
    if not is_assigned:
        return True
    is_password = "pass" in found[0].lower().removesuffix(value.lower())[:14]
    if "quote" in found.re.groupindex or _IN_CAPITALS.match(found[0]) or found[0].startswith("--"):
        # A token is also a word of a parser's, and a key can be the name of a setting.
        return is_password or (" " not in value and not re.fullmatch(r"[A-Za-z_.-]+", value))
    return not _CODE.fullmatch(value)


def _stars(secret: str) -> str:
    return re.sub(r"\S+", lambda word: "*" * len(word[0].encode("utf-8", "replace")), secret)
