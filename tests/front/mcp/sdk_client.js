// sdk_client.js MODE PROGRAM STORE BINARY: asks vitrine for a listing through an official
// TypeScript SDK, and prints what came back. MODE is "v1", or how the second version negotiates.
import process from "node:process";

const [mode, command, store, binary] = process.argv.slice(2);
const home = `@modelcontextprotocol/${mode === "v1" ? "sdk/client" : "client"}`;
const { Client } = await import(mode === "v1" ? `${home}/index.js` : home);
const { StdioClientTransport } = await import(`${home}/stdio${mode === "v1" ? ".js" : ""}`);

const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
const env = { VITRINE_HOME: store };
await client.connect(new StdioClientTransport({ command, args: ["mcp"], env }));
const seen = {
  revision: client.getNegotiatedProtocolVersion?.(),
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  answer: await client.callTool({ name: "disassemble", arguments: { binary, target: "main" } }),
  failure: await client.callTool({ name: "info", arguments: { binary: "absent" } }),
};
await client.close();
process.stdout.write(JSON.stringify(seen));
