// An invented program of 500,000 functions, for working on the views without a server.
import type { CallToolResult } from "@modelcontextprotocol/client";
import type { Answers, Link, Token } from "../src/base/answers";
import type { Arguments, Edit } from "../src/base/program";
import { hex } from "../src/base/text";

const [COUNT, BASE, SPACING] = [500_000, 0x401000, 0x40];
const renamed = new Map<string, string>();

function linkTo(index: number): Link {
  const addr = hex(BASE + SPACING * (index % COUNT));
  return { addr, name: renamed.get(addr) ?? (index ? `sub_${addr.slice(2)}` : "main") };
}

function indexOf(target: unknown): number {
  const text = String(target);
  const index = /^(main|entry)$/.test(text)
    ? 0
    : Math.floor((Number(text.replace("sub_", "0x")) - BASE) / SPACING);
  if (!(index >= 0 && index < COUNT)) throw new Error(`no function "${text}"; try "main"`);
  return index;
}

const calleesOf = (index: number) => [1, 2, 3].map((step) => linkTo(3 * index + step));
const callersOf = (index: number) => (index ? [linkTo(Math.floor((index - 1) / 3))] : []);

function decompile(index: number): Answers["decompile"] {
  const self = linkTo(index);
  const tokens: Token[] = [];
  let code = "";
  const add = (before: string, token: Omit<Token, "offset">) => {
    tokens.push({ ...token, offset: code.length + before.length });
    code += before + token.text;
  };
  const parameter = { kind: "parameter", id: "p0", text: renamed.get(`${self.addr}p0`) ?? "a1" };
  add("", { kind: "type", text: "void" });
  add(" ", { kind: "function", text: self.name, addr: self.addr });
  add("(", { kind: "type", text: "int" });
  add(" ", parameter);
  for (const [step, callee] of calleesOf(index).entries()) {
    add(step ? ");\n    " : ") {\n    ", {
      kind: "function",
      text: callee.name,
      addr: callee.addr,
    });
    add("(", parameter);
  }
  const lines = [
    {},
    ...[4, 8, 12].map((offset) => ({ addr: hex(Number(self.addr) + offset) })),
    {},
  ];
  const [callers, callees] = [callersOf(index), calleesOf(index)];
  const counts = { caller_count: callers.length, callee_count: callees.length };
  return {
    functions: [{ ...self, code: `${code});\n}\n`, tokens, lines, callers, callees, ...counts }],
  };
}

function read(tool: unknown, args: Arguments): Answers[keyof Answers] {
  if (tool === "annotate") return { annotations: [] };
  if (tool === "functions") {
    const filter = args.filter as string | undefined;
    const all = Array.from({ length: COUNT }, (_, index) => index);
    const found = filter ? all.filter((index) => linkTo(index).name.includes(filter)) : all;
    const page = found.slice(Number(args.offset), Number(args.offset) + Number(args.limit));
    return {
      total: found.length,
      functions: page.map((index) => ({ ...linkTo(index), size: SPACING, callers: 1 })),
    };
  }
  const index = indexOf(args.target);
  if (tool === "decompile") return decompile(index);
  const self = linkTo(index);
  if (tool === "disassemble") {
    const calls = calleesOf(index).map((to) => ({ text: `call ${to.name}`, leads_to: to }));
    const lines = [{ text: "push rbx" }, ...calls, { text: "ret" }];
    return {
      ...self,
      instructions: lines.map((line, step) => ({
        addr: hex(Number(self.addr) + 4 * step),
        ...line,
      })),
    };
  }
  if (tool !== "call_graph") throw new Error("the fixtures have no data, only functions");
  const links = (args.direction === "callers" ? callersOf : calleesOf)(index);
  return { ...self, total: links.length, calls: links.map((link) => ({ ...link, depth: 1 })) };
}

/** Answers as the server would. The fixtures keep renames, have one order, and go one call deep. */
export function callFixture(name: string, args: Arguments): CallToolResult {
  try {
    if (name === "view_read")
      return {
        content: [],
        structuredContent: { ...read(args.tool, args.arguments as Arguments) },
      };
    if (name !== "view_annotate") return { content: [], _meta: { "vitrine/view": {} } };
    for (const edit of args.edits as Edit[]) {
      if (!edit.name) throw new Error("the fixtures keep only names");
      renamed.set(`${edit.target}${edit.variable ?? ""}`, edit.name);
    }
    return { content: [], structuredContent: { applied: true } };
  } catch (error) {
    return { isError: true, content: [], structuredContent: { error: (error as Error).message } };
  }
}
