"""Speech that a vendor stores among its own words, and its own words that look like speech."""

from __future__ import annotations

import json
from functools import partial
from typing import Any

from tailseal_conformance._recipes import transcripts as t
from tailseal_conformance._recipes.book import Book
from tailseal_conformance._recipes.calls import pi_call, pi_result
from tailseal_conformance._recipes.transcripts import DIALECTS, Record, add, expect, jsonl

_GO, _OK = "new user go", "new assistant ok"
_ANSWERED = "new user Q: Which?\nA: This one"
_REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\n"
)


def write(book: Book) -> None:
    for recipes in (
        _claude_dialogs,
        _claude_prompts,
        _claude_queue,
        _answers,
        _codex,
        _gemini,
        _grok,
        _pi,
        _cues,
    ):
        recipes(book)


def _call(number: int, tool: str, reply: str = "", **arguments: Any) -> Record:
    block = {"type": "tool_use", "id": f"call-{number}", "name": tool, "input": arguments}
    row = t.claude(number, "assistant", [block])
    row["message"]["id"] = reply or f"reply-{number}"
    return row


def _result(number: int, call: int, text: str, *beside: Record, **more: Any) -> Record:
    block: Record = {"tool_use_id": f"call-{call}", "type": "tool_result", "content": text}
    if more.pop("is_error", False):
        block["is_error"] = True
    return t.claude(number, "user", [block, *beside], parent=call, **more)


def _claude_dialogs(book: Book) -> None:
    step, vector = partial(expect, "claude"), partial(add, book, "claude")
    go, ok = t.claude(1, "user", "go"), t.claude(4, "assistant", "ok")
    refused = [go, _call(2, "Bash"), _result(3, 2, f"{_REFUSED}not that", is_error=True), ok]
    vector(
        "refusal",
        "What is typed to refuse a call is speech, and a rewind withdraws it.",
        "SAID WITHDRAWN",
        step(refused, _GO, "new user not that", _OK),
        step(
            [*refused, t.claude(5, "user", "again", parent=1)],
            "withdrawn user not that",
            "withdrawn assistant ok",
            "new user again",
        ),
    )
    vector(
        "refusal-quoted",
        "A tool that prints a refusal has not been refused.",
        "SAID",
        step([go, _call(2, "Bash"), _result(3, 2, f"{_REFUSED}not that"), ok], _GO, _OK),
    )
    noted = [
        go,
        _call(2, "Edit", "both"),
        _call(3, "Edit", "both"),
        _result(4, 2, "done", {"type": "text", "text": "add a test"}),
        _result(5, 3, "done"),
        t.claude(6, "assistant", "ok"),
    ]
    vector(
        "approval-note",
        "A note on one of two parallel calls stands, though the work goes on from the other.",
        "SAID WITHDRAWN",
        step(noted, _GO, "new user add a test", _OK),
    )
    details = {"questions": [{"question": "Which?"}], "answers": {"Which?": "This one"}}
    answer = _result(3, 2, "User has answered your questions.", toolUseResult=details)
    vector(
        "answer",
        "An answer is speech, with its question.",
        "SAID",
        step([go, _call(2, "AskUserQuestion"), answer, ok], _GO, _ANSWERED, _OK),
    )
    planned = [go, _call(2, "ExitPlanMode", plan="Steps"), _result(3, 2, "Approved."), ok]
    vector(
        "plan",
        "A plan is delivered beside the messages.",
        "PLAN",
        step(planned, _GO, _OK, plans=[{"text": "Steps", "change": "new"}]),
    )


def _queue(operation: str, **more: Any) -> Record:
    return {"type": "queue-operation", "operation": operation, "sessionId": "session", **more}


def _claude_queue(book: Book) -> None:
    vector, step = partial(add, book, "claude"), partial(expect, "claude")
    notice, also = "<task-notification>done</task-notification>", "new user also this"
    at_work = [t.claude(1, "user", "go"), _call(2, "Bash"), _queue("enqueue", content=notice)]
    at_work += [_queue("enqueue", content="also this"), _result(3, 2, "out")]
    ok, own_row = t.claude(5, "assistant", "ok"), t.claude(4, "user", "also this")
    attachment = t.claude_attachment(
        6, type="queued_command", commandMode="prompt", prompt="also this"
    )
    thought = _call(4, "", "last")
    thought["message"]["content"], ok["message"]["id"] = (
        [{"type": "thinking", "thinking": "Hm."}],
        "last",
    )
    end = t.claude(8, "assistant", "done")
    cases: dict[str, tuple[str, list[Record], list[str]]] = {
        "overtakes": (
            "A prompt is removed before a notice that was queued earlier.",
            [
                _queue("remove"),
                _call(4, "Bash"),
                ok,
                _queue("dequeue"),
                t.claude(6, "user", notice),
            ],
            [also, _OK],
        ),
        "notice-first": (
            "A notice starts the next turn, so a later remove takes the prompt.",
            [_queue("dequeue"), t.claude(4, "user", notice), _queue("remove"), ok],
            [also, _OK],
        ),
        "own-row": (
            "A prompt has its own row, so a remove before that took the notice.",
            [_queue("remove"), _queue("dequeue"), own_row, ok],
            [also, _OK],
        ),
        "attachment-late": (
            "A reply stands between a remove and its attachment.",
            [_queue("remove"), _call(4, "Bash"), ok, attachment],
            [_OK, also],
        ),
        "before-thinking": (
            "A removed prompt stands, though the reply to it starts with a thought.",
            [_queue("remove"), thought, ok, _call(6, "Bash", "last"), _result(7, 6, "out"), end],
            [also, _OK, "new assistant done"],
        ),
    }
    for name, (purpose, rows, said) in cases.items():
        vector(f"queue-{name}", purpose, "SAID", step([*at_work, *rows], _GO, *said))


def _answers(book: Book) -> None:
    go, asked = t.claude(1, "user", "go"), _call(2, "AskUserQuestion")
    details = {
        "questions": [],
        "answers": {"Which?": "This one"},
        "annotations": {"Which?": {"notes": "This one"}},
    }
    clarify = "The user wants to clarify these questions.\n  Questions asked:\n"
    clarify += '- "Which?"\n  Answer: This one\n- "Why?"\n  (No answer provided)'
    results = {
        "answer-as-note": (
            "A typed answer is also stored as its note.",
            _result(3, 2, "Answered.", toolUseResult=details),
        ),
        "clarify": (
            "Of a request to clarify, only the answers so far are speech.",
            _result(3, 2, _REFUSED + clarify, is_error=True),
        ),
    }
    for name, (purpose, result) in results.items():
        add(
            book,
            "claude",
            name,
            purpose,
            "SAID",
            expect("claude", [go, asked, result], _GO, _ANSWERED),
        )
    one = {"question": "Which?", "answer": "This one"}
    rows = [DIALECTS["pi"].header, t.pi(1, "user", "go")]
    for number, tool, fields in (
        (2, "ask_user_question", one),
        (4, "ask_user_question", {"answers": [one]}),
        (6, "search", one),
    ):
        rows += [
            pi_call(number, tool, {}),
            pi_result(number, "Done.", toolName=tool, details=fields),
        ]
    purpose = "The answer to an extension's question is speech. Another tool's details are not."
    add(book, "pi", "answer", purpose, "SAID", expect("pi", rows, _GO, _ANSWERED, _ANSWERED))
    foreign = [{"type": "user.message", "data": {"content": "go"}, "id": "a", "parentId": None}]
    purpose = "Another program's records have an id and a parentId too."
    add(book, "pi", "foreign-tree", purpose, "STATE", expect("pi", foreign, state="incomplete"))
    events: list[Record] = [
        {"type": "entered_review_mode"},
        *[{"type": "user_message", "message": "go"}] * 2,
        {"type": "exited_review_mode"},
    ]
    review = [t.codex_record(number, "event_msg", **event) for number, event in enumerate(events)]
    add(
        book,
        "codex",
        "review",
        "A review records its one prompt twice.",
        "SAID",
        expect("codex", review, _GO),
    )


def _claude_prompts(book: Book) -> None:
    step, vector = partial(expect, "claude"), partial(add, book, "claude")
    go, ok = t.claude(1, "user", "go"), t.claude(4, "assistant", "ok")
    at_work = [go, _call(2, "Bash"), _queue("enqueue", content="also this")]
    removed = [*at_work, _result(3, 2, "out"), _queue("remove")]
    vector(
        "queue-removed",
        "A queued prompt is speech once it is removed, and its attachment does not repeat it.",
        "SAID REPLAY",
        step(at_work, _GO),
        step(removed, "new user also this"),
        step(
            [
                *removed,
                t.claude_attachment(
                    4, type="queued_command", commandMode="prompt", prompt="also this"
                ),
                t.claude(5, "assistant", "ok"),
            ],
            _OK,
        ),
    )
    vector(
        "queue-taken-back",
        "A prompt that the user took back was never sent.",
        "SAID",
        step([*at_work, _queue("popAll", content="also this"), _result(3, 2, "out"), ok], _GO, _OK),
    )
    dequeued = [*at_work, _queue("dequeue"), t.claude(3, "user", "also this"), ok]
    vector(
        "queue-dequeued",
        "A prompt that starts the next turn is said once, by its own record.",
        "SAID",
        step(dequeued, _GO, "new user also this", _OK),
    )
    commands = [
        t.claude(1, "user", "<command-name>/cost</command-name>"),
        t.claude(2, "user", "<local-command-stdout>Nothing.</local-command-stdout>"),
        t.claude(3, "user", "<command-name>/review</command-name>"),
        t.claude(4, "user", "Review the change.", isMeta=True),
        t.claude(5, "assistant", "ok"),
    ]
    vector(
        "bare-command",
        "A command with no arguments is speech if it prompts the model.",
        "SAID",
        step(commands, "new user /review", _OK),
    )
    cut, canned = t.claude(2, "assistant", "The cause"), t.claude(4, "assistant", "API Error")
    cut["message"]["model"] = canned["message"]["model"] = "<synthetic>"
    interrupt = t.claude(3, "user", "[Request interrupted by user]")
    vector(
        "interrupted",
        "An answer that the user cut short was said, though it is marked as made up.",
        "SAID",
        step([go, cut, interrupt, canned], _GO, "new assistant The cause"),
    )
    tagged, human = "<system-reminder>Do not publish.</system-reminder>", {"kind": "human"}
    by_origin = [
        t.claude(1, "user", tagged),
        t.claude(2, "user", "<bash-input>ls</bash-input>", origin=human),
        t.claude(3, "user", tagged, origin=human),
    ]
    vector(
        "typed-inside-a-tag",
        "A human's prompt that looks like nothing but a reminder was typed. A shell escape is still none.",
        "SAID",
        step(by_origin, f"new user {tagged}"),
    )
    notice = t.claude(2, "user", "Operation stopped by hook: no")
    vector(
        "hook-notice",
        "A hook's notice is not the user's.",
        "SAID",
        step([go, notice, t.claude(3, "assistant", "ok")], _GO, _OK),
    )
    notices = [
        t.claude(
            2,
            "user",
            "<bash-notification>x</bash-notification>\nRead the output file to retrieve the output.",
        ),
        t.claude(3, "user", '<teammate-message teammate_id="a">x</teammate-message>'),
        t.claude(4, "user", "A task has ended.", origin={"kind": "task-notification"}),
    ]
    vector(
        "notices",
        "Other agents' and tasks' notices are not the user's.",
        "SAID",
        step([go, *notices], _GO),
    )
    no_leaf = {
        "type": "last-prompt",
        "leafUuid": "00000000-0000-0000-0000-000000000000",
        "explicit": True,
    }
    first_turn, again = [go, t.claude(2, "assistant", "ok")], t.claude(3, "user", "again")
    for name, rows in (("early", [no_leaf, again]), ("late", [again, no_leaf])):
        vector(
            f"rewind-to-start-{name}",
            f"Only a record with no leaf, written {name}, shows a rewind to before the first prompt.",
            "WITHDRAWN",
            step(first_turn, _GO, _OK),
            step(
                [*first_turn, *rows],
                "withdrawn user go",
                "withdrawn assistant ok",
                "new user again",
            ),
        )
    joined = jsonl(t.claude_tool(2, "out"))[:-1] + jsonl(t.claude(3, "assistant", "ok"))
    vector(
        "joined-line",
        "Two whole records on one line are both read.",
        "QUOTED",
        step([go, joined], _GO, _OK),
    )


def _codex(book: Book) -> None:
    step, vector = partial(expect, "codex"), partial(add, book, "codex")
    header, ok = DIALECTS["codex"].header, t.codex(4, "assistant", "ok", "turn-1")
    from_editor = (
        "# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\ngo"
    )
    vector(
        "editor-context",
        "What an editor puts before the prompt is not speech.",
        "SAID",
        step([header, t.codex(1, "user", from_editor), ok], _GO, _OK),
    )
    asked = json.dumps({"questions": [{"id": "a", "question": "Which?"}]})
    chosen = json.dumps({"answers": {"a": {"answers": ["This one"]}}})
    item = partial(t.codex_record, kind="response_item", call_id="c")
    rows = [
        header,
        t.codex(1, "user", "go"),
        item(2, type="function_call", name="request_user_input", arguments=asked),
        item(3, type="function_call_output", output=chosen),
        ok,
    ]
    vector("answer", "An answer is speech.", "SAID", step(rows, _GO, _ANSWERED, _OK))


def _gemini(book: Book) -> None:
    step, vector = partial(expect, "gemini"), partial(add, book, "gemini")
    header, go = DIALECTS["gemini"].header, t.gemini(1, "user", "go")
    ok = t.gemini(9, "assistant", "ok")
    parts = [
        "see @a",
        "\n--- Content from referenced files ---",
        "text",
        "\n--- End of content ---",
    ]
    attached = t.gemini(1, "user", [{"text": text} for text in parts])
    expanded = {**t.gemini(2, "user", "Look at all."), "displayContent": [{"text": "/look"}]}
    vector(
        "expanded",
        "Neither a file nor a command's text was typed.",
        "SAID",
        step([header, attached, expanded], "new user see @a", "new user /look"),
    )
    injected = [
        "I ran the following shell command:\n```sh\nls\n```",
        "Here is the user's editor context as a JSON object. This is for your information only.\n{}",
        "System: Please continue.",
    ]
    rows = [t.gemini(number, "user", text) for number, text in enumerate(injected, 2)]
    vector(
        "injected",
        "A shell escape, an editor's context and the program's own prompt are not speech.",
        "SAID",
        step([header, go, *rows, ok], _GO, _OK),
    )
    placeholder = t.gemini(
        2, "assistant", "[The previous response was interrupted before it completed.]"
    )
    vector(
        "placeholder",
        "The program can write in the model's name.",
        "SAID",
        step([header, go, placeholder], _GO),
    )
    response = {"output": json.dumps({"answers": {"0": "This one"}}, separators=(",", ":"))}
    call = {
        "id": "c",
        "name": "ask_user",
        "args": {"questions": [{"question": "Which?"}]},
        "result": [{"functionResponse": {"response": response}}],
    }
    asking = {**t.gemini(2, "assistant", ""), "toolCalls": [call]}
    vector(
        "answer",
        "An answer is speech.",
        "SAID",
        step([header, go, asking, ok], _GO, _ANSWERED, _OK),
    )
    document = json.dumps({**header, "messages": [go]}, indent=2).encode()
    vector(
        "single-document",
        "An old session in one JSON document is no torn file.",
        "STATE",
        step([document], state="incomplete", problems=[{"kind": "unknown-dialect"}]),
    )


def _grok(book: Book) -> None:
    step, vector = partial(expect, "grok"), partial(add, book, "grok")

    def prompt(number: int, text: str, **about: Any) -> Record:
        row = t.grok(number, "user", text)
        row["params"]["update"]["content"]["_meta"] = about
        return row

    wrapped = (
        "The user sent a message while you were working:\n<user_query>\nand\n</user_query>\nGo on."
    )
    rows = [
        prompt(2, "The skill's text.", displayText="/lint"),
        t.grok(4, "user", "A task has ended.", hideFromScrollback=True),
        prompt(6, "! ls", bash_command="ls"),
        t.grok(8, "user", wrapped),
    ]
    vector(
        "typed-and-made-up",
        "Only what was typed counts, of a command, a notice, a shell escape and an interjection.",
        "SAID",
        step(rows, "new user /lint", "new user and"),
    )
    text = 'User has answered your questions: "Which?"="This". You can now continue with the user\'s answers in mind.'
    content = [{"type": "content", "content": {"type": "text", "text": text}}]

    def call(number: int, tool: str) -> list[Record]:
        update = partial(t.grok_update, toolCallId=tool)
        done = update(number + 1, "tool_call_update", status="completed", content=content)
        return [update(number, "tool_call", title=tool), done]

    vector(
        "answer",
        "An answer is speech, but not the same words from another tool.",
        "SAID",
        step(
            [t.grok(1, "user", "go"), *call(2, "read_file"), *call(4, "ask_user_question")],
            _GO,
            'new user "Which?"="This"',
        ),
    )


def _pi(book: Book) -> None:
    rows = [
        t.pi(1, "user", '<skill name="lint" location="/s">\nThe text.\n</skill>\n\nonly src'),
        t.pi(2, "user", '<file name="/a">\nThe text.\n</file>\nexplain'),
    ]
    add(
        book,
        "pi",
        "expanded",
        "Neither a skill's text nor a file was typed.",
        "SAID",
        expect("pi", rows, "new user /skill:lint only src", "new user @/a explain"),
    )


def _cues(book: Book) -> None:
    cue = "[tailseal] mail waits: run tailseal mail check"
    notice = (
        "Mail: 2 messages waiting, the oldest for 5 seconds. "
        "Run `tailseal mail check --as bob`, handle it, and ack its receipt."
    )
    texts = cue, notice, f"go{cue}", f"Why {cue} twice?"
    rows = [t.claude(number, "user", text) for number, text in enumerate(texts, 1)]
    add(
        book,
        "reading",
        "cues",
        "What tells an agent of its mail is not the user's, unless they write about it.",
        "NO-CUES",
        expect("claude", rows, _GO, f"new user {texts[-1]}"),
    )
    add(
        book,
        "reading",
        "cue-quoted",
        "A question can end with the cue.",
        "NO-CUES",
        expect("claude", [t.claude(1, "user", f"What is {cue}")], f"new user What is {cue}"),
    )
