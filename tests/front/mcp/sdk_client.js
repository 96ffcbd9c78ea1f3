// sdk_client.js MODE SERVER BINARY: uses vitrine through an official TypeScript SDK, and prints what
// came back. MODE is "v1", or how the second version negotiates. SERVER is JSON: the parameters of
// a stdio transport, or a `url` and a `token`.
import process from "node:process";
import { URL } from "node:url";

const [mode, serverText, binary] = process.argv.slice(2);
const server = JSON.parse(serverText);
const load = (part) =>
  import(
    mode === "v1"
      ? `@modelcontextprotocol/sdk/client/${part}.js`
      : `@modelcontextprotocol/client${part === "stdio" ? "/stdio" : ""}`
  );

async function transport() {
  if (!server.url) return new (await load("stdio")).StdioClientTransport(server);
  const Transport = server.url.endsWith("/sse")
    ? (await load("sse")).SSEClientTransport
    : (await load("streamableHttp")).StreamableHTTPClientTransport;
  const headers = { Authorization: `Bearer ${server.token}` };
  return new Transport(new URL(server.url), { requestInit: { headers } });
}

const options = { versionNegotiation: { mode }, capabilities: { elicitation: { form: {} } } };
const client = new (await load("index")).Client({ name: "test", version: "1" }, options);
const { ElicitRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
const questions = [];
client.setRequestHandler(mode === "v1" ? ElicitRequestSchema : "elicitation/create", (request) => {
  questions.push(request.params.message);
  return { action: "accept", content: { confirm: true } };
});
await client.connect(await transport());
const call = (name, more) => client.callTool({ name, arguments: { binary, ...more } });
const seen = {
  revision: client.getNegotiatedProtocolVersion?.(),
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  edit: await call("annotate", { edits: [{ action: "rename", target: "announce", name: "say" }] }),
  answer: await call("disassemble", { target: "main" }),
  failure: await call("info", { binary: "absent" }),
  questions,
};
await client.close();
process.stdout.write(JSON.stringify(seen));
