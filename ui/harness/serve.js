// A host in which to develop the views: node ui/harness/serve.js [--server URL] [--port N]
// With --server, and its token in VITRINE_TOKEN, calls can go to a live `vitrine serve`.
import { randomBytes } from "node:crypto";
import { createServer, request as forward } from "node:http";
import { env, exit, stderr, stdout } from "node:process";
import { URL } from "node:url";
import { parseArgs } from "node:util";
import { viewPage, wholePage } from "../bundle.js";

const { values } = parseArgs({ options: { server: { type: "string" }, port: { type: "string" } } });
if (values.server && !env.VITRINE_TOKEN) {
  stderr.write("--server needs that server's token in VITRINE_TOKEN\n");
  exit(2);
}
// The harness lends out the token, so only whoever has its link may reach it.
const base = `/${randomBytes(16).toString("hex")}/`;

function relay(request, response) {
  const headers = { ...request.headers, authorization: `Bearer ${env.VITRINE_TOKEN}` };
  delete headers.host;
  delete headers.origin;
  const onward = forward(new URL("/mcp", values.server), { method: request.method, headers });
  onward.on("response", (answer) =>
    answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
  );
  onward.on("error", (error) =>
    response.headersSent ? response.end() : response.writeHead(502).end(error.message),
  );
  request.pipe(onward);
}

// Each is bundled as it is asked for, so a reload shows an edit.
const pages = {
  [base]: async () => (await wholePage("harness/main.tsx", "vitrine harness")).html,
  [`${base}view`]: viewPage,
};

const server = createServer((request, response) => {
  const path = request.url.split("?")[0];
  if (values.server && path === `${base}mcp`) return relay(request, response);
  if (!Object.hasOwn(pages, path)) return response.writeHead(404).end();
  pages[path]().then(
    (html) => response.writeHead(200, { "Content-Type": "text/html; charset=utf-8" }).end(html),
    (error) => response.writeHead(500, { "Content-Type": "text/plain" }).end(error.message),
  );
});
server.listen(Number(values.port ?? 0), "127.0.0.1", () => {
  const source = values.server ? "live" : "fixtures";
  stdout.write(`http://127.0.0.1:${server.address().port}${base}?source=${source}\n`);
});
