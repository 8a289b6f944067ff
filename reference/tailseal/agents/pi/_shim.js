export default function (pi) {
  let socket;
  const tell = (name, context, fields) =>
    ask({
      hook_event_name: name,
      session_id: context.sessionManager.getSessionId(),
      transcript_path: context.sessionManager.getSessionFile(),
      cwd: context.cwd,
      is_interactive: context.mode === "tui",
      wake_address: socket?.address,
      ...fields,
    });

  pi.on("session_start", (event, context) => {
    const wake = () => pi.sendUserMessage(CUE, { deliverAs: "followUp" });
    if (context.mode === "tui") socket ??= listen(wake);
    tell("SessionStart", context);
  });

  pi.on("session_shutdown", (event, context) => {
    tell("SessionEnd", context);
    socket?.close();
    socket = undefined;
  });

  pi.on("before_agent_start", (event, context) => {
    const { text, warning } = tell("UserPromptSubmit", context, { prompt: event.prompt });
    if (warning && context.hasUI) context.ui.notify(warning, "warning");
    else if (warning) console.error(warning);
    if (text) return { message: { customType: "tailseal", content: text, display: false } };
  });

  pi.on("tool_call", (event, context) => {
    const call = { tool_name: event.toolName, tool_input: event.input };
    const { denial } = tell("PreToolUse", context, call);
    if (denial) return { block: true, reason: denial };
  });

  pi.on("tool_result", (event, context) => {
    const call = { tool_name: event.toolName, tool_input: event.input };
    const { text } = tell("PostToolUse", context, { ...call, tool_response: textOf(event.content) });
    if (text) return { content: [...event.content, { type: "text", text: `\n\n${text}` }] };
  });

  pi.on("agent_end", (event, context) => {
    const answer = event.messages.findLast((message) => message.role === "assistant");
    tell("Stop", context, { last_assistant_message: textOf(answer?.content) });
  });
}
