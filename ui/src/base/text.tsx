// Text from a sample. It only ever becomes text nodes, and what would be unseen, or would reorder
// its neighbours, is spelled out.

const UNSEEN = /((?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}])/gu;
const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function spell(character: string): string {
  const digits = (character.codePointAt(0) ?? 0).toString(16);
  if (digits.length <= 2) return NAMED[character] ?? `\\x${digits.padStart(2, "0")}`;
  return digits.length <= 4 ? `\\u${digits.padStart(4, "0")}` : `\\U${digits.padStart(8, "0")}`;
}

/** For attributes, the window's title and the clipboard. */
export const visible = (text: string): string => text.replace(UNSEEN, spell);

export function Text({ of, hasLines }: { of: string | undefined; hasLines?: boolean }) {
  const parts = (of ?? "").split(UNSEEN);
  return (
    <bdi dir="ltr">
      {parts.map((part, index) =>
        index % 2 && !(hasLines && part === "\n") ? (
          <span class="escape">{spell(part)}</span>
        ) : (
          part
        ),
      )}
    </bdi>
  );
}

/** For what clips a name. Qualified names differ at their ends, so those lose their starts. */
export const clipping = (name: string | undefined): string =>
  /^[^(]*(::|\.)/.test(name ?? "") ? "clipped from-start" : "clipped";

export const count = (number: number): string => number.toLocaleString("en");

export const counted = (number: number, noun: string): string =>
  `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function byteSize(size: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), 3);
  const amount = Number((size / 1024 ** power).toFixed(1));
  return `${amount} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** Addresses have up to 64 bits. Null for anything else. */
export const addressOf = (text: string | undefined): bigint | null =>
  text && /^0x[0-9a-f]{1,16}$/i.test(text) ? BigInt(text) : null;

export const hex = (number: number | bigint): string => `0x${number.toString(16)}`;

export const classes = (...names: (string | false | undefined)[]): string =>
  names.filter(Boolean).join(" ");
