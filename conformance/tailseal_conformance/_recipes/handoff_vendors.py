"""What is peculiar to each vendor: noise, rewinds, forks and compaction."""

from __future__ import annotations

from functools import partial

from tailseal_conformance._recipes import transcripts as t
from tailseal_conformance._recipes.book import Book, sealed
from tailseal_conformance._recipes.transcripts import DIALECTS, add, expect, jsonl

_TURNS = [(1, "user", "one"), (2, "assistant", "1"), (3, "user", "two"), (4, "assistant", "2")]
_SAID = tuple(f"new {role} {text}" for _, role, text in _TURNS)
_REWOUND = ("withdrawn user two", "withdrawn assistant 2")
_THREE = "new user three"


def write(book: Book) -> None:
    for recipes in (_claude, _codex, _grok, _antigravity, _pi, _gemini):
        recipes(book)


def _two_turns(vendor: str) -> list[t.Record]:
    return [DIALECTS[vendor].header, *(DIALECTS[vendor].say(*turn) for turn in _TURNS)]


def _claude(book: Book) -> None:
    step, vector, rows = (
        partial(expect, "claude"),
        partial(add, book, "claude"),
        _two_turns("claude"),
    )
    before, rewound = step(rows, *_SAID), [*rows, t.claude(5, "user", "three", parent=2)]
    restored = step(
        [*rewound, t.claude(6, "user", "four", parent=4)],
        "revised user two",
        "revised assistant 2",
        "withdrawn user three",
        "new user four",
    )
    vector(
        "rewind",
        "A rewind withdraws a turn, and going back restores it.",
        "WITHDRAWN DELTA",
        before,
        step(rewound, *_REWOUND, _THREE),
        restored,
    )
    summary = t.claude(5, "user", "Summary", parent=0, isCompactSummary=True)
    vector(
        "compaction",
        "A null parent withdraws nothing.",
        "WITHDRAWN SAID",
        before,
        step([*rows, summary, t.claude(6, "user", "three")], _THREE),
    )
    fork = [
        t.claude(
            n + 10, role, text, parent=0 if n == 1 else -1, forkedFrom={"messageUuid": f"row-{n}"}
        )
        for n, role, text in _TURNS
    ]
    vector(
        "fork",
        "A fork renews ids, and shows the old ones.",
        "REPLAY MARK",
        before,
        step([*fork, t.claude(15, "user", "two")], "new user two", name="fork.jsonl"),
    )
    vector(
        "unshown-copy",
        "New ids with no pointer are new.",
        "REPLAY",
        before,
        step([t.claude(11, "user", "one", parent=0)], "new user one"),
    )
    noise = [
        t.claude(
            1, "user", "<command-name>/fix</command-name>\n<command-args>the build</command-args>"
        ),
        t.claude(2, "user", "<command-name>/clear</command-name><command-args></command-args>"),
        t.claude(3, "user", "[Request interrupted by user]"),
        t.claude(4, "user", "meta", isMeta=True),
        t.claude(5, "assistant", "side", isSidechain=True),
        t.claude_attachment(
            6, type="queued_command", commandMode="task-notification", prompt="noise"
        ),
        t.claude_attachment(7, type="queued_command", commandMode="prompt", prompt="queued"),
        t.claude(8, "user", "<ide_selection>code</ide_selection> why?"),
        t.claude(
            9,
            "user",
            [
                {"type": "tool_result", "content": [{"type": "text", "text": "out"}]},
                {"type": "text", "text": "beside"},
            ],
        ),
    ]
    vector(
        "noise",
        "Speech hides in commands, attachments and tool rows.",
        "SAID QUOTED",
        step(
            noise, "new user /fix the build", "new user queued", "new user why?", "new user beside"
        ),
    )
    blocks = [
        {"type": "text", "text": "Publish."},
        {"type": "image"},
        {"type": "text", "text": "Not yet."},
    ]
    vector(
        "several-blocks",
        "A message's blocks of text are joined with a blank line.",
        "SAID",
        step([t.claude(1, "user", blocks)], "new user Publish.\n\nNot yet."),
    )
    side_threads = [
        t.claude(5, "user", "To a subagent.", parent=0, isSidechain=True),
        t.claude(6, "user", "To a teammate.", parent=0, teamName="team"),
    ]
    vector(
        "side-threads",
        "The first record of a subagent's thread, or of a teammate's, is not speech.",
        "SAID",
        step([*rows, *side_threads], *_SAID),
    )
    reply = [
        t.claude(2, "assistant", [{"type": "tool_use"}]),
        t.claude(3, "assistant", "meanwhile"),
    ]
    for row in reply:
        row["message"]["id"] = "reply"
    parallel = [
        rows[1],
        *reply,
        t.claude_tool(4, "out", parent=2),
        t.claude(5, "assistant", "done"),
    ]
    vector(
        "parallel-calls",
        "A result that names an earlier row of its reply is no rewind.",
        "WITHDRAWN",
        step(parallel, _SAID[0], "new assistant meanwhile", "new assistant done"),
    )
    part = sealed(
        b"TAILSEAL-PART/1 number=1 count=1\n\nTAILSEAL-HANDOFF/1 id=0\n| theirs\n"
    ).decode()
    vector(
        "no-echo",
        "A delivery is not the user's own words.",
        "NO-ECHO",
        step([t.claude(1, "user", part), t.claude(2, "user", f"{part}mine")], "new user mine"),
    )
    corrected = part.replace("| theirs\n", "| theirs\nNo, mine.\n")
    vector(
        "typed-in-a-part",
        "A part that does not verify may hold the user's own words.",
        "NO-ECHO",
        step([t.claude(1, "user", corrected)], f"new user {corrected.strip()}"),
    )
    unclosed = "<system-reminder> is in my logs."
    vector(
        "unclosed-tag",
        "A tag that is never closed was typed, and so is what follows a closed one.",
        "SAID",
        step(
            [
                t.claude(1, "user", unclosed),
                t.claude(2, "user", "<bash-stdout>ok</bash-stdout> why?"),
            ],
            f"new user {unclosed}",
            "new user why?",
        ),
    )


def _codex(book: Book) -> None:
    step, vector = partial(expect, "codex"), partial(add, book, "codex")
    header = t.codex_record(0, "session_meta", id="thread")
    rows = [header, *t.codex_legacy("a", "one", "1"), *t.codex_legacy("b", "two", "2", at=4)]
    before, third = step(rows, *_SAID), t.codex_legacy("c", "three", at=30)
    fork = [
        t.codex_record(9, "session_meta", id="child"),
        header,
        *t.codex_legacy("a", "one", "1", at=10),
        *t.codex_legacy("c", "one", "1", at=20),
    ]
    vector(
        "legacy-fork",
        "A fork repeats old turn ids with new times.",
        "REPLAY MARK",
        before,
        step(fork, *_SAID[:2], name="fork.jsonl"),
    )
    closing = t.codex_legacy("b", "two", "2", "2", "bye", at=20)
    vector(
        "legacy-closing-words",
        "Words that follow a replayed turn are new.",
        "REPLAY",
        before,
        step([*rows, *closing], "new assistant 2", "new assistant bye"),
    )
    rollback = t.codex_record(9, "event_msg", type="thread_rolled_back", num_turns=1)
    vector(
        "legacy-rollback",
        "A rollback withdraws the last turn.",
        "WITHDRAWN",
        before,
        step([*rows, rollback, *third], *_REWOUND, _THREE),
    )
    two_back = t.codex_record(40, "event_msg", type="thread_rolled_back", num_turns=2)
    vector(
        "legacy-rollback-of-two",
        "A rollback withdraws as many turns as it says.",
        "WITHDRAWN",
        step([*rows, *third], *_SAID, _THREE),
        step([*rows, *third, two_back], *_REWOUND, "withdrawn user three"),
    )
    same_ids = [t.codex(n, role, text, item=f"item-{role}") for n, role, text in _TURNS]
    vector(
        "item-id-reused",
        "An item's id tells messages apart only within one turn.",
        "SAID MARK",
        step([DIALECTS["codex"].header, *same_ids], *_SAID),
    )
    migrated = [
        DIALECTS["codex"].header,
        *(t.codex(n, role, text, "ab"[n > 2]) for n, role, text in _TURNS),
    ]
    vector(
        "migration",
        "Migration invents item ids, and keeps turn ids.",
        "REPLAY",
        before,
        step(migrated),
    )
    base = {"thread_id": "thread", "end_ordinal_exclusive": 3}
    revert = [
        t.codex_record(3, "session_meta", id="thread", history_mode="paginated", history_base=base),
        t.codex(9, "user", "three"),
    ]
    old_file = {"rollout-1-thread.jsonl": jsonl(*_two_turns("codex"))}
    vector(
        "revert",
        "A revert's new file points at the history that it keeps.",
        "WITHDRAWN SAID",
        step(revert, *_SAID[:2], *_REWOUND, _THREE, files=old_file),
    )
    vector(
        "base-missing",
        "The file that a revert continues is gone.",
        "GAP",
        step(revert, _THREE, state="incomplete"),
        step(None),
    )
    vector(
        "unknown-mode",
        "A history mode that is not known.",
        "STATE",
        step([t.codex_record(0, "session_meta", id="x", history_mode="next")], state="incomplete"),
    )
    answered = t.codex_record(
        40, "event_msg", type="task_complete", turn_id="c", last_agent_message="3"
    )
    vector(
        "unknown-event",
        "A turn was answered, but in no event that is known.",
        "GAP",
        before,
        step([*rows, *third, answered], _THREE, state="incomplete"),
    )
    plan = t.codex_record(
        9,
        "event_msg",
        type="item_completed",
        turn_id="b",
        item={"type": "Plan", "id": "p", "text": "Steps"},
    )
    vector(
        "plan",
        "A plan is delivered beside the messages.",
        "PLAN",
        before,
        step([*rows, plan], state="new", plans=[{"text": "Steps", "change": "new"}]),
        step(None),
    )


def _grok(book: Book) -> None:
    step, vector, rows = partial(expect, "grok"), partial(add, book, "grok"), _two_turns("grok")
    before = step(rows, *_SAID)
    grown = [
        *rows,
        t.grok(6, "assistant", " and more"),
        t.grok_update(7, "tool_call"),
        t.grok(8, "assistant", "next"),
        t.grok(9, "user", "wake", hostTurn=True),
    ]
    vector(
        "chunks",
        "A message grows until a tool call ends it.",
        "SAID DELTA",
        before,
        step(grown, "revised assistant 2 and more", "new assistant next"),
    )
    marker = t.grok_update(5, "rewind_marker", target_prompt_index=1)
    third = t.grok_update(
        6, "user_message_chunk", content={"type": "text", "text": "three"}, _meta={"promptIndex": 1}
    )
    vector(
        "rewind",
        "A marker withdraws its prompt and all after it.",
        "WITHDRAWN",
        before,
        step([*rows, marker, third], *_REWOUND, _THREE),
    )
    reseeded = t.grok(1, "user", "one")
    reseeded["params"]["_meta"]["agentTimestampMs"] += 99
    vector(
        "id-reused",
        "After a resume, an old id at a new time is new.",
        "REPLAY",
        before,
        step([*rows, reseeded], _SAID[0]),
    )
    cache = [
        {"type": "user", "content": "<user_query>go</user_query>"},
        {"type": "assistant", "content": "ok"},
    ]
    replaced = [
        {"type": "user", "content": "summary", "synthetic_reason": "compaction"},
        {"type": "user", "content": "and", "synthetic_reason": "interjection"},
        cache[1],
    ]
    vector(
        "cache-replaced",
        "In a cache with no ids, the same word after another past is new.",
        "REPLAY SAID",
        step(cache, "new user go", "new assistant ok"),
        step(replaced, "new user and", "new assistant ok"),
    )


def _antigravity(book: Book) -> None:
    step, vector, rows = (
        partial(expect, "antigravity"),
        partial(add, book, "antigravity"),
        _two_turns("antigravity"),
    )
    cut = step(
        [*rows, t.antigravity(5, "assistant", "long", truncated_fields=["content"])],
        *_SAID,
        "new assistant long",
    )
    cut["json"]["messages"][-1]["cut_by_vendor"], cut["json"]["messages"][-2]["cut_by_vendor"] = (
        True,
        False,
    )
    vector("vendor-cut", "The vendor says that it cut an answer.", "VENDOR-CUT", cut)
    steps = [
        t.antigravity(5, "assistant", "half", status="CANCELED"),
        t.antigravity(6, "assistant", "so far", status="RUNNING"),
    ]
    vector(
        "statuses",
        "A cancelled step was said, and a running one is not yet.",
        "SAID",
        step([*rows, *steps], *_SAID, "new assistant half"),
    )
    other = [{**rows[0], "created_at": "2026-05-06T07:08:09Z"}, rows[1]]
    vector(
        "other-conversation",
        "Another conversation has the same step numbers.",
        "REPLAY",
        step(rows, *_SAID),
        step(other, _SAID[0]),
    )


def _pi(book: Book) -> None:
    step, vector, rows = partial(expect, "pi"), partial(add, book, "pi"), _two_turns("pi")
    vector(
        "branch",
        "A branch is reported even if it was never delivered.",
        "WITHDRAWN",
        step([*rows, t.pi(5, "user", "three", parent=2)], *_SAID[:2], *_REWOUND, _THREE),
    )
    summary = {
        "type": "branch_summary",
        "id": "summary",
        "parentId": f"{2:08x}",
        "summary": "Left.",
    }
    vector(
        "branch-summary",
        "A summary shows the rewind before anything is said.",
        "WITHDRAWN SAID",
        step(rows, *_SAID),
        step([*rows, summary], *_REWOUND),
    )


def _gemini(book: Book) -> None:
    step, vector, rows = (
        partial(expect, "gemini"),
        partial(add, book, "gemini"),
        _two_turns("gemini"),
    )
    before = step(rows, *_SAID)
    thinking = t.gemini(4, "assistant", [{"text": "Hmm.", "thought": True}, {"text": "2"}])
    vector(
        "resume",
        "A snapshot changes an answer's shape, and not its text.",
        "REPLAY SAID",
        before,
        step([*rows, {"$set": {"messages": [*rows[1:4], thinking]}}]),
    )
    kept = [
        t.gemini(10, "user", "<state_snapshot/>"),
        t.gemini(11, "assistant", "Got it."),
        t.gemini(12, "user", "two"),
        t.gemini(13, "assistant", "2"),
    ]
    compacted = [*rows, {"$set": {"messages": kept}}]
    vector(
        "compaction",
        "Kept turns get new ids, by which a rewind can name them.",
        "REPLAY WITHDRAWN",
        before,
        step(compacted),
        step([*compacted, {"$rewindTo": "id-12"}], *_REWOUND),
    )
    vector(
        "rewind-to-unknown",
        "An unknown id drops everything.",
        "WITHDRAWN",
        before,
        step(
            [*rows, {"$rewindTo": "none"}], "withdrawn user one", "withdrawn assistant 1", *_REWOUND
        ),
    )
    vector(
        "rebuilt",
        "A snapshot is the only record in a rebuilt file.",
        "SAID",
        step([rows[0], {"$set": {"messages": rows[1:]}}], *_SAID),
    )
    hooked = [
        t.gemini(1, "user", "<session_context>x</session_context>"),
        t.gemini(2, "user", "<hook_context>x</hook_context>go"),
    ]
    vector(
        "context",
        "Hook context can share a message with the prompt.",
        "SAID",
        step(hooked, "new user go"),
    )
    about = "Why is <hook_context> cut? It ends at </hook_context>."
    parts = t.gemini(2, "user", [{"text": "<session_context>x</session_context>"}, {"text": "go"}])
    vector(
        "context-quoted",
        "The user can write about context, or after it.",
        "SAID",
        step([t.gemini(1, "user", about), parts], f"new user {about}", "new user go"),
    )
    unseen = {"$set": {"messages": [*kept, t.gemini(14, "user", "three")]}}
    vector(
        "snapshot-only",
        "Text that was never said before is no replay.",
        "REPLAY",
        before,
        step([*rows, unseen], _THREE),
    )
