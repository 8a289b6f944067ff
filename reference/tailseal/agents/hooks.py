"""How a vendor's hooks work.

A *hook* is a command that an agent runs when some event happens, such as a prompt. The agent
gives it a JSON *payload* on standard input, and acts on the JSON *answer* that it prints.
"""

from __future__ import annotations

import enum
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, TypedDict

from tailseal._support.text import is_file_name

Payload = Mapping[str, Any]
Answer = dict[str, Any]

START = "Tailseal check: "  # Of each line that the verifying hook adds.
BEFORE_RESULT = "\n\nThe tool did run. Of its result, you get:\n"
LONGEST_VERDICT = 2000  # In bytes: the most that it says of the sealed messages in one text.


class Event(enum.Enum):
    """The occasions on which an agent runs a hook."""

    SESSION_START = enum.auto()
    SESSION_END = enum.auto()
    PROMPT = enum.auto()
    TURN_END = enum.auto()
    SUBAGENT_END = enum.auto()
    TOOL_CALL = enum.auto()
    TOOL_RESULT = enum.auto()
    TOOL_FAILURE = enum.auto()  # For a vendor that tells it apart from a result.


class Shown(NamedTuple):
    """What the model gets of a prompt or a tool's result, as far as a hook can tell."""

    text: str
    uncut: str | None = None  # What the hook saw, if the agent cuts the text after the hook.
    full_copy: str | None = None  # Where the agent says that it has saved all of it.
    is_excerpt: bool = False  # The tool was asked for, or gave, only some lines of a file.
    # Why the model may get less than `text`. If there is a reason, nothing in it is vouched for.
    doubt: str | None = None
    # What has to hold for the model to have `text`, which only the model itself can check.
    condition: str | None = None


class HookResult(TypedDict):
    answer: Answer | None  # To be printed as JSON. None if the hook has nothing to say.
    notices: list[str]


class SettingsResult(TypedDict):
    """A settings file as it now is or, after a dry run, as it would be."""

    settings: str  # Its path.
    content: dict[str, Any]
    changed: bool
    next_step: str | None  # What the user still has to do.


class Hooks:
    """The form of hooks that several vendors share. Each overrides what it does otherwise."""

    # Where a project's hooks are configured, relative to its folder.
    settings_file: str
    # Other files that can set its hooks, or switch them off.
    other_settings_files: Collection[str] = ()
    # The vendor's name for each event that it has.
    event_names: Mapping[Event, str] = {
        Event.SESSION_START: "SessionStart",
        Event.SESSION_END: "SessionEnd",
        Event.PROMPT: "UserPromptSubmit",
        Event.TURN_END: "Stop",
        Event.SUBAGENT_END: "SubagentStop",
        Event.TOOL_CALL: "PreToolUse",
        Event.TOOL_RESULT: "PostToolUse",
    }
    # The parts of our hook that it can run.
    parts: Collection[str] = ("verify", "mail", "handoff")
    # Whether only a hook can tell a subagent's tool call from its parent's. These hooks are run by `sh`.
    alone_know_subagents = False
    # Whether, in a linked worktree, it takes its hooks from the main one.
    are_the_main_worktrees = False
    # For an agent that has plugins in place of hooks, where our plugin goes. That runs `settings_file`.
    shim_file: str | None = None
    # Of a session's start and a prompt, those at which `add_context` is safe.
    events_with_context: Collection[Event] = (Event.SESSION_START, Event.PROMPT)
    # The most bytes of context in one answer that reach the model whole, if there is a limit.
    longest_context: int | None = 10_000
    timeout_units_per_second = 1
    # What the user still has to do once hooks are installed, if anything.
    step_after_install: str | None = None

    def event_of(self, payload: Payload) -> Event | None:
        """Return the event that a payload is for, or None if it is unknown or another vendor's."""
        if not self.is_own(payload):
            return None
        for event, name in self.event_names.items():
            if payload.get("hook_event_name") == name:
                return event
        return None

    def is_own(self, payload: Payload) -> bool:
        """Whether this vendor sent the payload.

        Some agents run the hooks in another vendor's settings, and ignore what they print.

        Their payloads are told apart by having keys in camelCase.
        """
        return "hookEventName" not in payload

    def session_named(self, payload: Payload) -> str | None:
        """Return the path of the transcript that a payload names, if any."""
        name = payload.get("transcript_path")
        return name if name and is_file_name(name) else None

    def prompt_of(self, payload: Payload) -> str:
        """Return the prompt in a payload, or nothing."""
        prompt = payload.get("prompt")
        return prompt if isinstance(prompt, str) else ""

    def answer_of(self, payload: Payload) -> tuple[str, bool]:
        """Return the answer with which a turn has ended, and whether an output limit stopped it."""
        text = payload.get("last_assistant_message")
        return text if isinstance(text, str) else "", payload.get("stopped_by_limit") is True

    def shown_of_result(self, payload: Payload) -> Shown:
        """Return what the model will be given of a tool's result."""
        raise NotImplementedError

    def holds_messages(self, payload: Payload) -> bool:
        """Whether a message to the open session would wait for the user to approve it."""
        return False

    def is_interactive(self, payload: Payload) -> bool | None:
        """Whether a person is talking to the agent, or None if its hook is not told."""
        return None

    def was_kept_going(self, payload: Payload) -> bool:
        """Whether a hook has already refused to let this turn end."""
        return bool(payload.get("stop_hook_active"))

    def add_context(self, event: Event, text: str) -> Answer:
        """Return the answer that puts `text` before the model."""
        output = {"hookEventName": self.event_names[event], "additionalContext": text}
        return {"hookSpecificOutput": output}

    def context_in(self, answer: Answer) -> str:
        """Return the text of an answer that `add_context` or `warn_of_result` made."""
        if "reason" in answer:
            return str(answer["reason"]).partition(BEFORE_RESULT)[0]
        return str(answer["hookSpecificOutput"]["additionalContext"])

    def warn_of_result(self, event: Event, payload: Payload, text: str) -> Answer:
        """As `add_context`, for words about a tool's result that have to reach the model."""
        return self.add_context(event, text)

    def keep_going(self, reason: str) -> Answer:
        """Return the answer that refuses to let a turn end."""
        return {"decision": "block", "reason": reason}

    def deny_tool_call(self, reason: str) -> Answer:
        """Return the answer that keeps a tool from running."""
        output = {
            "hookEventName": self.event_names[Event.TOOL_CALL],
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
        return {"hookSpecificOutput": output}


def texts_of_call(payload: Payload) -> list[str]:
    """Return the texts that a tool was called with, such as a command or a path."""
    call = payload.get("tool_input")
    values = call.values() if isinstance(call, dict) else [call]
    return [value for value in values if isinstance(value, str)]
