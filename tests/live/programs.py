"""Each real agent: how to point it at a mock, prompt it, and have its model run a command."""

import json

from live.mock_model import Model
from live.model_apis import Anthropic, Call, ChatCompletions, GenerateContent, Responses

KEY = "made-up-key-for-a-mock-on-loopback"


class Program:
    tool_name = "mcp__{server}__{tool}"
    questions_of_trust = ()  # Words of each that its TUI asks, and the keys that say yes.

    def __init__(self, world, is_fresh):
        """A fresh one is as installed. Any other trusts the project, and may run `tailseal`."""
        self.world, self.is_fresh = world, is_fresh
        self.model = Model(self.api)
        self.configure(world)

    def ask(self, prompt, *options, check=True):
        """Run one headless turn, in a new session unless the options name one."""
        return self.world.run(*self.headless, *options, input=prompt, check=check)

    def ask_again(self, prompt, *options, check=True):
        """Run one more turn of the latest session."""
        return self.ask(prompt, *self.latest_session, *options, check=check)

    def open(self, *arguments, under=()):
        """Start its TUI, under another command if one is given, and wait for its input box."""
        pane = self.world.open(*under, *self.tui, *arguments)
        pane.wait_until(lambda: self.is_ready(pane))
        return pane

    def is_ready(self, pane):
        return self.ready in pane.screen

    def give_trust(self):
        """Do as a user would: start its TUI, say yes to what it asks, and close it."""
        if not self.questions_of_trust:
            return
        pane = self.world.open(*self.tui)
        for words, keys in self.questions_of_trust:
            pane.wait_for(words)
            pane.wait_until_still()
            pane.press(*keys.split())
        pane.wait_until(lambda: self.is_ready(pane))
        pane.wait_until_still()
        self.world.end_processes()

    def say(self, pane, prompt):
        """Type a prompt, and wait until the model's script has run out and it has answered."""
        number = len(self.model.log) + self.model.replies_left + 1
        pane.submit(prompt)
        self.wait_for_answer(pane, number)

    def wait_for_answer(self, pane, number):
        pane.wait_for(f"Answer {number}.")
        pane.wait_until_still()

    def tool(self, name, server="tailseal", **arguments):
        """Return the model's call of an MCP server's tool."""
        return Call(self.tool_name.format(server=server, tool=name), arguments)

    def next_turn(self):
        """Return all that the model is given when its latest session goes on."""
        self.ask_again("What do you have?")
        return self.model.log[-1].text


class Claude(Program):
    name, api = "claude", Anthropic()
    headless, latest_session = ("claude", "-p"), ("--continue",)
    tui, ready, dialog = (
        ("claude", "--permission-mode", "default"),
        "? for shortcuts",
        "Do you want to",
    )
    questions_of_trust = ("I trust this", "Down Enter"), ("New MCP server", "Up Up Enter")

    def configure(self, world):
        switches = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_AUTOUPDATER DISABLE_ERROR_REPORTING"
        world.env |= dict.fromkeys(switches.split(), "1") | {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_TMPDIR": world.env["TMPDIR"],
            "CLAUDE_CODE_MAX_RETRIES": "0",
            # On a busy machine, a headless turn would begin before the MCP servers are up.
            "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "30000",
        }
        state = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
        }
        if not self.is_fresh:
            state["projects"] = {str(world.project): {"hasTrustDialogAccepted": True}}
            allowed = {"permissions": {"allow": ["Bash(tailseal:*)"]}}
            world.write_home(".claude/settings.json", allowed)
        world.write_home(".claude.json", state)

    def shell(self, command, *, approval=False):
        return Call("Bash", {"command": command})


class Codex(Program):
    name, api = "codex", Responses()
    headless, latest_session = ("codex", "exec"), ("resume", "--last", "-")
    tui, dialog = ("codex",), "Would you like to run"
    questions_of_trust = (("Trust and continue", "Enter"),)  # `is_ready` answers for the hooks.

    def configure(self, world):
        world.env["MOCK_KEY"] = KEY
        config = f"""
            model_provider = "mock"
            check_for_update_on_startup = false
            features = {{ daemon_updates = false, plugins = false, apps = false }}
            analytics = {{ enabled = false }}
            feedback = {{ enabled = false }}
            [model_providers.mock]
            name = "mock"
            base_url = "{self.model.url}/v1"
            env_key = "MOCK_KEY"
            wire_api = "responses"
            request_max_retries = 0
            stream_max_retries = 0
        """
        if not self.is_fresh:
            self.headless += ("--dangerously-bypass-hook-trust",)
            trust = f'[projects."{world.project}"]\ntrust_level = "trusted"\n'
            config = f"allow_login_shell = false\n{config}\n{trust}"
        world.write_home(".codex/config.toml", config)

    def is_ready(self, pane):
        if "Hooks need review" in pane.screen:
            pane.wait_until_still()
            pane.press("Down", "Enter")  # Trust all: they are this test's own.
            return False
        return "default \u00b7" in pane.screen  # The status line, once the session is set up.

    def shell(self, command, *, approval=False):
        call = {"cmd": command}
        if approval:
            call |= {"sandbox_permissions": "require_escalated", "justification": "A test."}
        return Call(
            "exec", f"const r = await tools.exec_command({json.dumps(call)}); text(r.output)"
        )

    def tool(self, name, server="tailseal", **arguments):
        call = f"tools.mcp__{server}__{name}({json.dumps(arguments)})"
        return Call("exec", f"const r = await {call}; text(r.content[0].text)")


class Gemini(Program):
    tool_name = "mcp_{server}_{tool}"
    name, api = "gemini", GenerateContent()
    headless, latest_session = ("gemini",), ("-r", "latest")
    tui, ready, dialog = ("gemini",), "Type your message", "Allow once"
    questions_of_trust = (("Trust folder", "Enter"),)

    def configure(self, world):
        world.env |= {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": self.model.url}
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
        }
        world.write_home(".gemini/settings.json", settings)
        if self.is_fresh:
            return
        rule = 'toolName = "run_shell_command"\ncommandPrefix = "tailseal"\ndecision = "allow"\npriority = 100'
        world.write_home(".gemini/policies/tailseal.toml", f"[[rule]]\n{rule}\n")
        world.write_home(".gemini/trustedFolders.json", {str(world.project): "TRUST_FOLDER"})

    def shell(self, command, *, approval=False):
        return Call("run_shell_command", {"command": command})


class Pi(Program):
    name, api = "pi", ChatCompletions()
    headless, latest_session = ("pi", "-p"), ("--continue",)
    tui, ready = ("pi",), "m1"
    questions_of_trust = (("Trust project folder", "Enter"),)

    def configure(self, world):
        world.env |= {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}
        provider = {
            "baseUrl": f"{self.model.url}/v1",
            "api": "openai-completions",
            "apiKey": KEY,
            "models": [{"id": "m1", "contextWindow": 1_000_000, "maxTokens": 8000}],
        }
        settings = {
            "defaultProvider": "mock",
            "defaultModel": "m1",
            "enableInstallTelemetry": False,
        }
        world.write_home(".pi/agent/models.json", {"providers": {"mock": provider}})
        world.write_home(".pi/agent/settings.json", settings)

    def shell(self, command, *, approval=False):
        return Call("bash", {"command": command})


class OpenCode(Program):
    tool_name = "{server}_{tool}"
    name, api = "opencode", ChatCompletions()
    headless, latest_session = ("opencode", "run"), ("--continue",)
    tui, ready = ("opencode",), "m1"

    def configure(self, world):
        features = "AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD CLAUDE_CODE SHARE"
        world.env |= {f"OPENCODE_DISABLE_{feature}": "1" for feature in features.split()}
        # Before it loads any plugin it waits for npm, which here has no registry to ask.
        world.env["npm_config_offline"] = "true"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": KEY},
            "models": {"m1": {"tool_call": True, "limit": {"context": 1_000_000, "output": 8000}}},
        }
        settings = {
            "autoupdate": False,
            "share": "disabled",
            "model": "mock/m1",
            "small_model": "mock/m1",
            "enabled_providers": ["mock"],
            "provider": {"mock": provider},
        }
        if not self.is_fresh:
            settings["permission"] = {"*": "allow"}
        world.write_home(".config/opencode/opencode.json", settings)

    def shell(self, command, *, approval=False):
        return Call("bash", {"command": command, "description": "A test."})


PROGRAMS = {program.name: program for program in (Claude, Codex, Gemini, Pi, OpenCode)}
