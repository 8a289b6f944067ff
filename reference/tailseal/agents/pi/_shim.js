export default function (pi) {
  const tell = (name, context, fields) =>
    ask({
      hook_event_name: name,
      session_id: context.sessionManager.getSessionId(),
      cwd: context.cwd,
      ...fields,
    });

  pi.on("before_agent_start", (event, context) => {
    const content = tell("UserPromptSubmit", context, { prompt: event.prompt });
    if (content) return { message: { customType: "tailseal", content, display: false } };
  });

  pi.on("tool_result", (event, context) => {
    const call = { tool_name: event.toolName, tool_input: event.input };
    const text = tell("PostToolUse", context, { ...call, tool_response: textOf(event.content) });
    if (text) return { content: [...event.content, { type: "text", text: `\n\n${text}` }] };
  });

  pi.on("agent_end", (event, context) => {
    const answer = event.messages.findLast((message) => message.role === "assistant");
    if (answer) tell("Stop", context, { last_assistant_message: textOf(answer.content) });
  });
}
