"""Hide what has the form of a well-known credential, before a text goes to another agent.

Each byte of a secret becomes a star, so that sizes and offsets stay as they were.
"""

from __future__ import annotations

import re
from collections.abc import Callable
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
    r"(?:xai-|gsk_|hf_|npm_|pplx-|dop_v1_|shpat_|r8_|sbp_|lin_api_|ntn_)[A-Za-z0-9]{30,}",
    r"(?:dckr_pat_|lsv2_(?:pt|sk)_|tvly-|ATATT3)[\w=-]{24,}",  # Docker, LangSmith, Tavily and Atlassian.
    r"hv[sb]\.[\w-]{24,}",  # Vault.
    r"pypi-AgE[\w-]{40,}",
    r"SG\.[\w-]{16,}\.[\w-]{30,}",  # SendGrid.
    r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    r"(?<![\w-]{4})eyJ[\w-]{300,}\.eyJ[\w-]{8,}\.[\w-]{8,}",
    r"eyJ[\w-]{8,300}\.eyJ[\w-]{8,}\.[\w-]{8,}",  # A JSON Web Token.
]
# "Pass" also counts and names tests, so its value needs a digit, and has to be more than a count.
_PASS = (
    r"\b(?:(?i:pass)(?==|: ?[\"'])|(?<![A-Za-z] )[Pp]ass(?!: tests?[/_]))"
    r"(?=[=:] ?(?![0-9]{1,4}(?:[./][0-9]{1,4})?(?:%|m?s)?[;,)\"]?(?!\S))\S{0,40}[0-9])"
)
# A key also looks things up, so its value has to look random.
_ANY_KEY = (
    r"(?<=[A-Z0-9])(?<!PUBLIC)(?<!\bCACHE)(?<!IDEMPOTENCY)(?<!PARTITION)_KEY"
    r"(?=\w{0,11}[\"']? {0,40}[=:] ?\S{0,40}?"
    r"(?:(?=[A-Za-z]{0,9}[0-9])(?=[0-9]{0,9}[A-Za-z])[A-Za-z0-9]{10}"
    r"|(?=[\w-]{0,19}[a-z])(?=[\w-]{0,19}[A-Z])[\w-]{20}))"
)
_NAME = (
    rf"(?:{_PASS}|{_ANY_KEY}|(?i:password|passwd|passphrase|_pwd|(?<=;)pwd|_pass|token"
    r"|secret(?:[_-]?access)?(?:[_-]?key)?|(?:api|access|private)[_ -]?key"
    r"|(?:account|master|signing|encryption|openai|anthropic|azure|stripe)[_-]?key))"
    r"(?i:_(?:base|prod|production|dev|staging|test|live|old|new)|_?[0-9]{1,2})?"
)
_KEY_BEGINS = r"-----(?!END)[A-Z ]{1,36}PRIVATE KEY(?: BLOCK)?-----"
# The name can be quoted, be marked up as Markdown, or have a type.
_ASSIGNED = (
    rf"(?P<name>{_NAME})\\?[\"'`*\]]{{0,3}}(?:: (?i:str|string)(?= =))?"
    r"(?P<sign>[ \t]{0,40}(?::=|=>?|:(?!:)))(?:\*\*)?[ \t]{0,40}"
)
_BARE = r"(?P<secret>(?:[^\s\"'`,;&\\]|&(?![&\s]|\w{1,40}=)|[,;](?=\w{0,40}[0-9]\w{0,40}(?:\s|\Z))){4,})"
# What stands between a command's name and its option: quoted words, continued lines, and no other command.
_ARGUMENTS = r"""(?:[^\n|;&'"\\]|\\\r?\n|\\[^\r\n]|'[^'\n]{0,300}'|"[^"\n]{0,300}"){0,300}?"""
# A word also starts after an escape, a code for colour, or an option such as -p.
WORD_START = (
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\\u[0-9A-Fa-f]{4})|(?<=%[0-9A-Fa-f]{2})"
    r"|(?<=[0-9\[][mK])|(?<=-[A-Za-z])(?<![\w-]-[A-Za-z]))"
)
# The group `secret` is what gets masked.
_FORMS = [
    rf"{WORD_START}(?P<secret>{'|'.join(_TOKENS)})",
    # A key with its end line, whatever is before each of its lines, and then one without.
    rf"{_KEY_BEGINS}(?P<secret>(?=[\s\S]{{0,300}}?[A-Za-z0-9+/]{{40}})(?:(?!-----[A-Z])[\s\S])+)(?=-----END)",
    _KEY_BEGINS
    + r"(?P<secret>(?:[\s>]|\\[nr]|[A-Z][\w-]+: [^\n]{0,80}|[A-Za-z0-9+/=]{20,}|[A-Za-z0-9+/=]+(?=\s*(?:\\n)?(?:-----|=|\Z)))+)",
    r"://[^\s/:@\"']{0,200}:(?![0-9]+\?)(?P<secret>[^\s/\"']{1,200})@(?=[\w\[])",
    r"://[\w.-]{1,200}:(?![0-9]+/)(?P<secret>[A-Za-z0-9+=]{1,100}/[A-Za-z0-9+/=]{0,100})@(?=[\w\[])",
    r"(?i:\bauthorization\b\W{1,5}(?:bearer|basic|token) )(?P<secret>[\w.~+/=-]{8,})",
    r"(?:hooks\.slack\.com/services/\w+/\w+|discord\.com/api/webhooks/\w+)/(?P<secret>[\w-]{20,})",
    rf"{_ASSIGNED}\\?(?P<quote>[\"'`])(?![,)]?\s)(?P<secret>(?:(?!(?P=quote))[^\n\\]){{4,}})\\?(?P=quote)",
    rf"{_ASSIGNED}(?!=){_BARE}",
    rf"(?P<name>--(?:password|token|api-key)) (?![A-Z_]+(?:[\s\]]|\Z)){_BARE}",
    r"(?m)^ENV \w{0,40}(?:PASSWORD +|(?:SECRET|TOKEN|API_KEY) +(?=\S{0,40}[0-9]))(?P<secret>[^\s=]\S{3,})",
    # A variable's default in a shell or a call, and its value in Kubernetes.
    r"(?:PASSWORD|SECRET|API_KEY|(?<!\bMAX_)TOKEN(?!['\"], ?['\"][0-9.]{1,8}['\"]))"
    r"(?::-|['\"], ?['\"](?![A-Z0-9]+_[A-Z0-9_]+['\"])|['\"]?\r?\n {1,40}value: ['\"]?)"
    r"(?=\S{0,40}[0-9])(?P<secret>[^\s'\"}]{4,})",
    r"<password>(?P<secret>[^<\s]{4,200})</password>",
    r"\b(?:PASSWORD|IDENTIFIED BY|(?i:with password)) '(?P<secret>[^'\n]{4,})'",
    rf"\bcurl\b{_ARGUMENTS} (?:-u|--user) ['\"]?[^\s:]{{1,100}}:(?P<secret>[^\s'\"]{{4,}})",
    rf"(?:(?<![\w/.-])|(?<=bin/))mysql\w{{0,10}}(?= ){_ARGUMENTS} -p(?![0-9]+:[0-9])['\"]?(?P<secret>[^\s'\"]{{4,}})",
    rf"\b(?:sshpass|docker login{_ARGUMENTS}) -p ?['\"]?(?P<secret>[^\s'\"]{{4,}})",
]
# A variable, a template, a path or a word such as None is code, and no secret.
_PLACEHOLDER = re.compile(
    r"[<{*(\[]|\$(?:[{(]|[A-Z_0-9]+\b|[A-Za-z_:]+\b)|%(?:[({s]|\w+%\Z)|[~.]*/(?:Users|[a-z._-]+)(?:/|\Z)"
    r"|(?i:none|null|true|false|x+|\.+|str(?:ing)?|bytes|text|bool(?:ean)?|required|optional)\Z"
    r"|(?:PASSED|FAILED|SKIPPED|ERROR)\Z|[\w.-]*/[\w./-]+\.(?:[a-z]{2,4}|p12)\Z"
    r"|https?:/(?=/)(?!\S*?[/.#](?=[^/.:]{0,40}[0-9])[^/.:]{8})[^@?]*\Z"
    r"|[~^]?[0-9]{1,3}\.[0-9]{1,3}(?:\.[0-9x]{1,3})?\Z|os\.(?:getenv|environ)\b"
    # The name of an algorithm or a type, such as sha256 or Ed25519PrivateKey.
    r"|(?i:(?:(?:u?int|float|bytes)[0-9]{1,3}|(?:sha|md|aes|rsa|utf|base|ed|x|[ehr]s|argon|pbkdf)-?"
    r"(?:[12358]|16|32|58|62|64|85|128|192|224|256|384|448|509|512|2048|3072|4096|25519))(?:\.?[a-z]{3,20})?)\Z"
)
# These only start as a placeholder does.
_NO_PLACEHOLDER = re.compile(
    r"[<{(\[][^>})\]\s0-9]*[0-9][^>})\]\s]*\Z|\*+[A-Za-z0-9]\S*[0-9]|\$[A-Za-z]\w*[!#^]"
)
_KEY_MARKER = re.compile(r"-----(?P<is_last>END )?[A-Z ]{0,36}PRIVATE KEY")
_LINE_OF_KEY = re.compile(r"[A-Za-z0-9+/]{40,}={0,2}")
_LAST_LINE_OF_KEY = re.compile(r"[A-Za-z0-9+/]{4,}={0,2}(?=\r?\Z)")
_AFTER_A_NAME = r"(?:(?:\??\.#?|::|->)(?![0-9]{3})\w+)*(?:[(\[<].*|[)\]}:.?!]*)"
_CODE = re.compile(rf"[!&]?[A-Za-z_]+{_AFTER_A_NAME}|[0-9_]+[)\]}}]*")
# Spaces around the sign are mostly a program's, so there a name with a digit can be code too.
_SPACED_CODE = re.compile(rf"(?:[a-z0-9]+_[a-z_]+|[A-Za-z_]\w*(?=\(|\.[a-z_]+\b)){_AFTER_A_NAME}")
_LINE_ENDS = re.compile(r"[ \t\r]*(?:\n|\\[rn]|\Z| #)")
_TYPE_OR_OWN_NAME = r"(?i:pass(?:word|wd|phrase))|\w+(?:Str|String|Password)"


class Masked(NamedTuple):
    text: str
    secrets: int  # How many were masked.


def mask(text: str, on_secret: Callable[[str], object] = bool) -> Masked:
    """Return the text with its credentials masked, and pass each to `on_secret`. Ordinary code, hashes and ids stay."""
    secrets = 0
    for form in _FORMS:
        pieces, done = list[str](), 0
        for found in re.finditer(form, text):
            if _is_secret(found):
                pieces += text[done : found.start("secret")], _stars(found["secret"])
                on_secret(found["secret"])
                done, secrets = found.end("secret"), secrets + 1
        text = "".join([*pieces, text[done:]])
    if "PRIVATE KEY" in text:
        text, keys = _without_rest_of_keys(text, on_secret)
        secrets += keys
    return Masked(text, secrets)


def _without_rest_of_keys(text: str, on_secret: Callable[[str], object]) -> tuple[str, int]:
    """Mask the lines of base64 beside a private key's first or last line, whatever starts each, as in a listing."""
    lines, keys = text.split("\n"), 0
    for place, line in enumerate(lines):
        if not (marker := _KEY_MARKER.search(line)):
            continue
        step = -1 if marker["is_last"] else 1
        at, run = place + step, []
        while 0 <= at < len(lines):
            found = _LINE_OF_KEY.search(lines[at])
            if not (
                found or (at == place - 1 and (found := _LAST_LINE_OF_KEY.search(lines[at][:200])))
            ):
                break
            run.append((at, found[0]))
            at += step
        if any(len(words) >= 40 for _, words in run):
            on_secret(run[0][1])
            keys += 1
            for at, words in run:
                lines[at] = lines[at].replace(words, _stars(words))
    return "\n".join(lines), keys


def _is_secret(found: re.Match[str]) -> bool:
    value, name = found["secret"], found.groupdict().get("name")
    if not value.strip(" \t\r\n*") or (
        _PLACEHOLDER.match(value) and not _NO_PLACEHOLDER.match(value)
    ):
        return False
    if not name:
        return True
    is_password = "pass" in name.lower() or "pwd" in name.lower()
    is_of_shell = re.match(r"[A-Z_]+=\S|--", found[0]) or found.string.endswith(
        "--", 0, found.start()
    )
    if "quote" not in found.re.groupindex and _is_setting(found, is_password=is_password):
        return True
    if found.groupdict().get("quote", "`") != "`" or is_of_shell:
        # A token is also a word of a parser's, and a key can be the name of a setting.
        return is_password or (" " not in value and not re.fullmatch(r"[A-Za-z_.-]+", value))
    if "quote" in found.re.groupindex and is_password:
        return True
    is_spaced = found["sign"].startswith((" ", "\t"))
    is_code = _CODE.fullmatch(value) or (is_spaced and _SPACED_CODE.fullmatch(value))
    # Without a digit, it can be the words of a remark, or a file's name.
    return not is_code and (is_password or len(value) >= 32 or bool(re.search("[0-9]", value)))


def _is_setting(found: re.Match[str], *, is_password: bool) -> bool:
    """Whether plain words are a setting's value, as they are at the end of a line of YAML or INI."""
    value, name = found["secret"], found["name"]
    if not _LINE_ENDS.match(found.string, found.end()) or re.fullmatch(_TYPE_OR_OWN_NAME, value):
        return False
    if not is_password:
        return len(value) >= 16 and bool(re.fullmatch(r"\w+(?:-\w+)+", value))
    if (found.groupdict().get("sign") or "").startswith((" ", "\t")):
        # With spaces it is a program's, unless it is a whole line that is not indented.
        line = found.string[max(found.start() - 40, 0) : found.start()].rpartition("\n")[2]
        if name == "_pass" or not re.fullmatch(r"[\w-]*", line):
            return False
    is_variable = not name.isupper() and re.search(r"_pass(?:word|wd)\Z", value)
    return bool(re.fullmatch(r"[\w-]+", value)) and not is_variable


def _stars(secret: str) -> str:
    return re.sub(r"\S+", lambda word: "*" * len(word[0].encode("utf-8", "replace")), secret)
