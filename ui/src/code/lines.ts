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

/** Equal for all uses of one name; undefined for a token that is no name. */
export function identityOf(token: Token | undefined): string | undefined {
  const isPlace = token?.addr && ["function", "import", "global", "label"].includes(token.kind);
  return token?.id ?? (isPlace ? `${token.kind} ${token.addr}` : undefined);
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

/** The line that an instruction went into. A statement has the address of its last instruction,
 * so that is the nearest line at or after it. */
export function lineAt(lines: Line[], addr: string): number | undefined {
  const wanted = addressOf(addr);
  let best: { index: number; distance: bigint } | undefined;
  for (const [index, line] of lines.entries()) {
    const own = addressOf(line.addr);
    if (wanted === null || own === null || isComment(line)) continue;
    const distance = own >= wanted ? own - wanted : (1n << 64n) + wanted - own;
    if (!best || distance < best.distance) best = { index, distance };
  }
  return best?.index;
}
