// Which line of which function a place means.
import type { Decompiled } from "../base/answers";
import type { Program } from "../base/program";
import { addressOf } from "../base/text";
import { type Line, lineAt, lineNaming, linesOf } from "./lines";
import type { Place } from "./places";

const USES_TRIED = 4;

export interface Found {
  /** Absent if the target is data that no code uses. */
  decompiled?: Decompiled;
  /** The instruction, or the datum if there is none. */
  addr: string;
  datum?: string;
  line?: number;
  hasNoLine?: boolean;
}

async function decompile(program: Program, target: string) {
  return (await program.read("decompile", { target, tokens: true, limit: 0 })).functions[0];
}

/** Evidence is often a string or an import, whose place in the code is where it is used. */
async function locateDatum(program: Program, target: string, failure: unknown): Promise<Found> {
  const uses = await program.read("xrefs", { target }).catch(() => undefined);
  let first: Found | undefined;
  // The tail of a string may be another string, whose uses are not this one's.
  const whole = uses?.references.filter((each) => (each.to ?? uses.addr) === uses.addr) ?? [];
  const inCode = (whole.length ? whole : (uses?.references ?? [])).filter((each) => each.function);
  for (const use of inCode.slice(0, USES_TRIED)) {
    const decompiled = await decompile(program, use.from);
    const line = decompiled && lineNaming(linesOf(decompiled), use.from, [uses?.addr, use.to]);
    const found = {
      decompiled,
      addr: use.from,
      datum: uses?.addr,
      line,
      hasNoLine: line === undefined,
    };
    if (!found.hasNoLine) return found;
    first ??= found;
  }
  if (first) return first;
  await program.read("read", { target, count: 1 }).catch(() => {
    throw failure;
  });
  return { addr: uses?.addr ?? target };
}

/** By what the instruction names; or else by its address, if a statement of its block follows. */
async function lineOfInstruction(program: Program, lines: Line[], addr: string) {
  const nearest = lineAt(lines, addr);
  const [uses, graph] = await Promise.all([
    program.read("xrefs", { target: addr, direction: "from", limit: 0 }),
    program.read("disassemble", { target: addr, view: "graph", limit: 0 }),
  ]);
  const named = uses.references.filter((use) => use.from === addr).map((use) => use.to);
  const blockOf = (place: string | undefined) =>
    graph.blocks?.find((block) => {
      const offset = (addressOf(place) ?? -1n) - BigInt(block.addr);
      return offset >= 0 && offset < (block.size ?? 0);
    });
  const holder = lines.findIndex((line) => line.pieces.some(({ token }) => token?.addr === addr));
  const block = blockOf(addr);
  return (
    lineNaming(lines, addr, named) ??
    (block && block === blockOf(lines[nearest ?? -1]?.addr)
      ? nearest
      : holder < 0
        ? undefined
        : holder)
  );
}

/** `first` is what this place gave before an edit, which stays where it is. */
export async function locate(program: Program, place: Place, first?: Found): Promise<Found> {
  const target = place.target ?? "";
  if (first)
    return { ...first, decompiled: first.decompiled && (await decompile(program, first.addr)) };
  let decompiled: Decompiled | undefined;
  try {
    decompiled = await decompile(program, target);
  } catch (failure) {
    return locateDatum(program, target, failure);
  }
  const number = addressOf(target);
  const addr = number === null ? (decompiled?.addr ?? target) : `0x${number.toString(16)}`;
  if (!decompiled?.code) return { decompiled, addr };
  const lines = linesOf(decompiled);
  const found = (line: number | undefined) => ({ decompiled, addr, line });
  if (place.uses) return found(lineNaming(lines, addr, [place.uses]));
  const own = lines.slice(place.line ?? lines.length).find((line) => line.addr);
  if (own?.addr === addr || (place.line && addr === decompiled.addr)) return found(place.line);
  if (addr === decompiled.addr) return found(undefined);
  if (place.near) return found(lineAt(lines, addr));
  const line = await lineOfInstruction(program, lines, addr).catch(() => lineAt(lines, addr));
  return { ...found(line), hasNoLine: line === undefined };
}
