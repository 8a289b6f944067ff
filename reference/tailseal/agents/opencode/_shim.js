export const Tailseal = async ({ directory, client }) => {
  const parents = new Map(); // Of each subagent's session.
  const texts = new Map(); // Of each session's latest message.
  let prompted; // The latest prompt's session, agent and model, which a wake-up keeps.
  let socket;
  const tell = (name, session, fields) =>
    ask({
      hook_event_name: name,
      session_id: parents.get(session) ?? session,
      transcript_path: parents.get(session) ?? session,
      agent_id: parents.has(session) ? session : undefined,
      cwd: directory,
      wake_address: socket?.address,
      ...fields,
    });
  const wake = () => {
    const { sessionID, agent, model } = prompted;
    const body = { agent, model, parts: [{ type: "text", text: CUE }] };
    return client.session.promptAsync({ path: { id: sessionID }, body });
  };

  return {
    dispose: async () => socket?.close(),

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const { denial } = tell("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (denial) throw new Error(denial);
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!parents.has(sessionID)) prompted = { sessionID, agent: message.agent, model: message.model };
      texts.set(sessionID, { ...texts.get(sessionID), hasEnded: false });
      if (prompted) socket ??= listen(wake);
      const { text, warning } = tell("UserPromptSubmit", sessionID, { prompt: textOf(parts) });
      if (warning && process.argv.includes("run")) console.error(warning);
      else if (warning) client.tui.showToast({ body: { message: warning, variant: "warning" } }).catch(() => {});
      if (!text) return;
      // Parts are ordered by id, and a synthetic one is not taken for the user's words.
      const id = `${parts.at(-1).id}t`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const isMcp = typeof result.output !== "string";
      const tool_response = textOf(isMcp ? result.content : result.output);
      const { text } = tell("PostToolUse", sessionID, { tool_name: tool, tool_input: args, tool_response });
      // An MCP tool's result is cut after this, and its start is kept.
      if (text && isMcp) result.content.unshift({ type: "text", text });
      else if (text) result.output += `\n\n${text}`;
    },

    "experimental.text.complete": async ({ sessionID, messageID }, { text }) => {
      const latest = texts.get(sessionID);
      const before = latest?.messageID === messageID ? `${latest.text}\n` : "";
      texts.set(sessionID, { messageID, text: before + text });
    },

    event: async ({ event: { type, properties } }) => {
      const info = properties?.info;
      if (type === "session.created" && info.parentID) parents.set(info.id, info.parentID);
      // A turn that ends with no answer, as when a permission is refused, is over too.
      if (type === "session.idle" && !parents.has(properties.sessionID) && !texts.get(properties.sessionID)?.hasEnded) {
        tell("Stop", properties.sessionID, { last_assistant_message: "" });
      }
      if (type !== "message.updated" || !(info.finish || info.error)) return;
      const latest = texts.get(info.sessionID);
      // A message is announced again after it has ended.
      if (info.finish === "tool-calls" || (latest?.messageID === info.id && latest.isTold)) return;
      texts.set(info.sessionID, { messageID: info.id, isTold: true, hasEnded: true });
      tell(parents.has(info.sessionID) ? "SubagentStop" : "Stop", info.sessionID, {
        last_assistant_message: latest?.messageID === info.id ? latest.text : "",
        stopped_by_limit: info.finish === "length",
      });
    },
  };
};
