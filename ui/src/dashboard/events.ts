// Follows a triage's server-sent events. EventSource cannot send a token, so this reads the stream.
import { Refusal, send } from "./api";

// The server sends a heartbeat every second.
const LONGEST_SILENCE = 10_000;
const PAUSE = 1000;

export interface Listener {
  onEvent?: (name: string, data: unknown) => void;
  onConnection?: (isConnected: boolean) => void;
}

/** Resolves after the last event, or when aborted. It reconnects by itself, and misses nothing. */
export async function followTriage(sha256: string, signal: AbortSignal, listener: Listener) {
  let lastId = "";
  while (!signal.aborted) {
    const connection = new AbortController();
    const drop = () => connection.abort();
    signal.onabort = drop;
    let timer = setTimeout(drop, LONGEST_SILENCE);
    try {
      const options = { headers: { "Last-Event-ID": lastId }, signal: connection.signal };
      const { body } = await send(`files/${sha256}/events`, options);
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      listener.onConnection?.(true);
      let unread = "";
      for (let part; (part = await reader?.read()) && !part.done;) {
        clearTimeout(timer);
        timer = setTimeout(drop, LONGEST_SILENCE);
        const events = (unread + part.value).split("\n\n");
        unread = events.pop() ?? "";
        for (const event of events) {
          const [, id, name, data] = /^id: (.*)\nevent: (.*)\ndata: (.*)$/.exec(event) ?? [];
          if (!id || !name || !data) continue;
          lastId = id;
          listener.onEvent?.(name, JSON.parse(data));
          if (name === "done" || name === "failed") return;
        }
      }
    } catch (error) {
      if (error instanceof Refusal && error.status < 500) throw error;
    } finally {
      clearTimeout(timer);
    }
    if (!signal.aborted) listener.onConnection?.(false);
    await new Promise((resolve) => setTimeout(resolve, PAUSE));
  }
}
