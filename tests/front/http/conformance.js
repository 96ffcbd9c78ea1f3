// conformance.js PORT TOKEN ARGUMENTS...: runs the official conformance suite on a vitrine at a port
// of loopback. The suite cannot send a token, so it goes through a proxy that adds only that.
import fs from "node:fs";
import http from "node:http";
import { register } from "node:module";
import process from "node:process";

const [port, token, ...rest] = process.argv.slice(2);
const proxy = http.createServer((request, response) => {
  const headers = [...request.rawHeaders, "Authorization", `Bearer ${token}`];
  const options = { host: "127.0.0.1", port, method: request.method, path: request.url, headers };
  const onward = http.request({ ...options, agent: false }, (answer) => {
    response.writeHead(answer.statusCode, answer.headers);
    answer.pipe(response);
  });
  request.pipe(onward.on("error", () => response.destroy()));
});
await new Promise((listening) => proxy.listen(0, "127.0.0.1", listening));

// The suite imports a function of Node 22 that its tests of servers never call.
if (!fs.globSync) {
  const module = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
  const widened = module(`export * from "node:fs"; export { default } from "node:fs";
    export const globSync = undefined;`);
  register(
    module(`export const resolve = (name, context, next) =>
      next(name === "fs" ? ${JSON.stringify(widened)} : name, context);`),
  );
}
const url = `http://127.0.0.1:${proxy.address().port}/mcp`;
process.argv.splice(2, Infinity, "server", "--url", url, ...rest);
await import("@modelcontextprotocol/conformance/dist/index.js");
