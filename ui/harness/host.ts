// The host's side of MCP Apps, on the SDK's AppBridge.
import {
  type CallToolResult,
  Client,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import {
  AppBridge,
  getToolUiResourceUri,
  PostMessageTransport,
  RESOURCE_MIME_TYPE,
} from "@modelcontextprotocol/ext-apps/app-bridge";
import type { Arguments } from "../src/base/program";
import { callFixture } from "./fixtures";

export const VIEWS: Record<string, string> = {
  decompile: "decompiler",
  functions: "functions",
  call_graph: "call-graph",
};
const ABOUT = { name: "harness", version: "1" };

interface Source {
  page: (tool: string) => Promise<string>;
  call: (name: string, args: Arguments) => Promise<CallToolResult>;
}

async function pageFromSources(tool: string): Promise<string> {
  const response = await fetch("view");
  if (!response.ok) throw new Error(await response.text());
  return `<!doctype html><html lang="en" data-view="${VIEWS[tool]}">${await response.text()}`;
}

async function connect(source: string): Promise<Source> {
  if (source === "fixtures")
    return {
      page: pageFromSources,
      call: (name, args) => Promise.resolve(callFixture(name, args)),
    };
  const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] } };
  const client = new Client(ABOUT, { capabilities: { extensions } });
  await client.connect(new StreamableHTTPClientTransport(new URL("mcp", location.href)));
  async function pageFromServer(name: string) {
    const { tools } = await client.listTools();
    const uri = getToolUiResourceUri(tools.find((tool) => tool.name === name) ?? {});
    const [content] = (await client.readResource({ uri: uri ?? "" })).contents;
    return content && "text" in content ? content.text : "";
  }
  return {
    page: source === "live" ? pageFromServer : pageFromSources,
    call: (name, args) => client.callTool({ name, arguments: args }),
  };
}

export interface Showing {
  source: string;
  tool: string;
  args: Arguments;
  theme: "light" | "dark";
  onMessage: (direction: "from view" | "to view", message: object) => void;
  onModelText: (label: string, text: string) => void;
}

const textOf = (content: CallToolResult["content"] = []) =>
  content.map((block) => (block.type === "text" ? block.text : "")).join("\n");

/** Calls a tool as a model would, and shows its view in a new frame inside `holder`. */
export async function show(holder: HTMLElement, showing: Showing): Promise<AppBridge> {
  const source = await connect(showing.source);
  const page = await source.page(showing.tool);
  const frame = document.createElement("iframe");
  frame.title = "View";
  frame.sandbox.add("allow-scripts");
  holder.replaceChildren(frame);
  const view = frame.contentWindow as Window;

  const hostContext = { theme: showing.theme, displayMode: "inline" as const };
  const bridge = new AppBridge(
    null,
    ABOUT,
    { serverTools: {}, updateModelContext: { text: {} }, message: { text: {} } },
    { hostContext },
  );
  bridge.oncalltool = ({ name, arguments: args }) => source.call(name, args ?? {});
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  bridge.onupdatemodelcontext = ({ content }) => {
    showing.onModelText("Context from the view", textOf(content));
    return Promise.resolve({});
  };
  bridge.onmessage = ({ content }) => {
    showing.onModelText("Message from the user", textOf(content));
    return Promise.resolve({});
  };
  async function callTool() {
    await bridge.sendToolInput({ arguments: showing.args });
    const result = await source.call(showing.tool, showing.args);
    showing.onModelText("Tool result", textOf(result.content));
    await bridge.sendToolResult(result);
  }
  bridge.oninitialized = () =>
    void callTool().catch((error: unknown) => bridge.sendToolCancelled({ reason: String(error) }));

  const transport = new PostMessageTransport(view, view);
  const send = transport.send.bind(transport);
  transport.send = (message, options) => {
    showing.onMessage("to view", message);
    return send(message, options);
  };
  addEventListener(
    "message",
    (event) => event.source === view && showing.onMessage("from view", event.data as object),
  );
  await bridge.connect(transport);
  frame.srcdoc = page;
  return bridge;
}
