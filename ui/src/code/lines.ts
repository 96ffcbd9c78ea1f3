// A function's code and tokens, cut into lines.
import type { Decompiled, Token } from "../base/answers";
import { addressOf } from "../base/text";

export interface Piece {
  text: string;
  token?: Token;
}

export interface Line {
  addr?: string;
  pieces: Piece[];
  /** Those of its tokens that can be followed or renamed. */
  names: Token[];
}

const PLACES = ["function", "import", "global", "label", "string"];

/** The name by which annotations know an inferred struct or one of its fields. */
export function structNameOf({ kind, text, owner }: Token): string | undefined {
  if (owner) return `${owner.replace(/^\w+ /, "")}.${text}`;
  return kind === "type" ? /^(?:struct|union) (\w+)$/.exec(text)?.[1] : undefined;
}

/** Equal for all uses of one name; undefined for a token that is no name. */
export function identityOf(token: Token | undefined): string | undefined {
  if (!token) return undefined;
  const isPlace = token.addr && PLACES.includes(token.kind);
  return token.id ?? (isPlace ? `${token.kind} ${token.addr}` : structNameOf(token));
}

export function linesOf(decompiled: Decompiled): Line[] {
  // Offsets count characters, and JavaScript's strings do not.
  const characters = Array.from((decompiled.code ?? "").replace(/\n$/, ""));
  const lines: Line[] = [];
  const begin = () => {
    const line: Line = { addr: decompiled.lines?.[lines.length]?.addr, pieces: [], names: [] };
    lines.push(line);
    return line;
  };
  let line = begin();
  let at = 0;
  const take = (end: number, token?: Token) => {
    const parts = characters.slice(at, end).join("").split("\n");
    for (const [index, text] of parts.entries()) {
      if (index) line = begin();
      if (text) line.pieces.push({ text, token });
    }
    if (token && identityOf(token)) line.names.push(token);
    at = Math.max(at, end);
  };
  for (const token of decompiled.tokens ?? []) {
    take(token.offset);
    take(token.offset + Array.from(token.text).length, token);
  }
  take(characters.length);
  return lines;
}

const isComment = (line: Line) =>
  line.pieces.every((piece) => piece.token?.kind === "comment" || !piece.text.trim());

export const signatureLine = (lines: Line[], start: string): number =>
  Math.max(
    lines.findIndex((line) =>
      line.names.some((name) => name.kind === "function" && name.addr === start),
    ),
    0,
  );

export const textOf = (line: Line): string => line.pieces.map((piece) => piece.text).join("");

/** Where a line is once comments have come or gone. For a comment, that is the line below it. */
export function sameLine(before: Line[], index: number, after: Line[]): number | undefined {
  const code = (lines: Line[]) => lines.flatMap((line, at) => (isComment(line) ? [] : [at]));
  const rank = code(before).findIndex((at) => at >= index);
  const [old, now] = [code(before), code(after)];
  if (old.length === now.length) return now[rank];
  // A type or a prototype has changed the code itself.
  const addr = before[old[rank] ?? -1]?.addr;
  return addr ? lineAt(after, addr) : undefined;
}

/** Where a comment on this line goes: a comment's own line stands for the instruction it is on. */
export function addressOfLine(line: Line | undefined): string | undefined {
  const token = line && isComment(line) ? line.pieces.find((piece) => piece.token) : undefined;
  return token?.token?.addr ?? line?.addr;
}

/** The line that an instruction went into, among those that pass a test. A statement has the
 * address of its last instruction, so that is the nearest line at or after it. */
export function lineAt(
  lines: Line[],
  addr: string,
  fits: (line: Line) => boolean = () => true,
): number | undefined {
  const wanted = addressOf(addr);
  let best: { index: number; distance: bigint; share: number } | undefined;
  for (const [index, line] of lines.entries()) {
    if (wanted === null || isComment(line) || !fits(line)) continue;
    const own = addressOf(line.addr) ?? 0n;
    const distance = own >= wanted ? own - wanted : (1n << 64n) + wanted - own;
    // Of the lines that have one address, the one with most of that instruction's work.
    const share = line.pieces.filter(
      ({ token }) => token?.addr === addr && token.kind !== "type",
    ).length;
    if (!best || distance < best.distance || (distance === best.distance && share > best.share))
      best = { index, distance, share };
  }
  return best?.index;
}

/** The line nearest to an instruction that names what is at one of these addresses. */
export const lineNaming = (lines: Line[], addr: string, named: (string | undefined)[]) =>
  lineAt(lines, addr, (line) =>
    line.names.some((name) => PLACES.includes(name.kind) && named.includes(name.addr)),
  );
