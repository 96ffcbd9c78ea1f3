// Bytes in hex and as text, around an address, which is marked.
import { useState } from "preact/hooks";
import { Problem } from "../base/controls";
import { useLoaded } from "../base/hooks";
import { useProgram } from "../base/program";
import { addressOf, classes, hex } from "../base/text";

const letter = (code: number) => String.fromCharCode(code >= 32 && code < 127 ? code : 46);

/** `target` is an address or "file:OFFSET". */
export function Bytes({ target, rows }: { target: string; rows: number }) {
  const program = useProgram();
  const prefix = target.startsWith("file:") ? "file:" : "";
  const marked = addressOf(target.slice(prefix.length)) ?? 0n;
  const [paging, setPaging] = useState({ target, pages: 0 });
  const pages = paging.target === target ? paging.pages : 0;
  const count = 16 * rows;
  const wanted = (marked & ~15n) + BigInt(pages * count);
  // The old bytes stay while the new ones come, so that moving through code does not flicker.
  const { value } = useLoaded("", Number(wanted % 2n ** 48n), () =>
    program.read("read", { target: prefix + hex(wanted), count }).then(
      (read) => ({ start: wanted, pairs: read.hex?.match(/../g) ?? [], error: undefined }),
      (error: Error) => ({ start: wanted, pairs: [], error: error.message }),
    ),
  );
  const { start = 0n, pairs = [] } = value ?? {};
  const turn = (by: number) => setPaging({ target, pages: pages + by });
  return (
    <div class="dump mono" role="group" aria-label="Bytes">
      {Array.from({ length: Math.ceil(pairs.length / 16) }, (_, row) => {
        const own: string[] = pairs.slice(16 * row, 16 * row + 16);
        const first = start + BigInt(16 * row);
        return (
          <div>
            <span class="faint">{hex(first)}</span>
            <span class="pairs">
              {own.map((pair, at) => (
                <span class={classes(first + BigInt(at) === marked && "marked")}>{pair}</span>
              ))}
            </span>
            <span class="t-string">{own.map((pair) => letter(parseInt(pair, 16))).join("")}</span>
          </div>
        );
      })}
      <Problem of={value?.error} />
      <div>
        <button class="link" disabled={wanted < count} onClick={() => turn(-1)}>
          Earlier
        </button>
        <button class="link" disabled={pairs.length < count} onClick={() => turn(1)}>
          Later
        </button>
      </div>
    </div>
  );
}
