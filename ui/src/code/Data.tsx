// What is not code: an import or a datum, with what refers to it and its bytes.
import { useEffect } from "preact/hooks";
import type { Answers } from "../base/answers";
import { Await } from "../base/controls";
import { useLoaded } from "../base/hooks";
import { useProgram } from "../base/program";
import { addressOf, count, hex, Text } from "../base/text";
import type { PaneProps } from "./places";

const BYTES_SHOWN = 256;
const REFERENCES_SHOWN = 200;

function Dump({ read }: { read: Answers["read"] }) {
  const start = addressOf(read.addr ?? read.file_offset) ?? 0n;
  return (
    <div class="dump mono">
      {read.hex?.match(/.{1,32}/g)?.map((row, index) => {
        const pairs = row.match(/../g) ?? [];
        const codes = pairs.map((pair) => parseInt(pair, 16));
        return (
          <div>
            <span class="faint">{hex(start + BigInt(16 * index))}</span>
            <span>{pairs.join(" ").padEnd(47)}</span>
            <span class="t-string">
              {String.fromCharCode(...codes.map((code) => (code >= 32 && code < 127 ? code : 46)))}
            </span>
          </div>
        );
      })}
    </div>
  );
}

export function Data({ target, go }: PaneProps) {
  const program = useProgram();
  const loaded = useLoaded(target, program.edition, async () => {
    // An import may have no bytes, and what is not mapped has no references.
    const [read, uses] = await Promise.allSettled([
      program.read("read", { target, count: BYTES_SHOWN }),
      program.read("xrefs", { target, limit: REFERENCES_SHOWN }),
    ]);
    if (read.status === "rejected" && uses.status === "rejected") throw read.reason;
    return {
      read: read.status === "fulfilled" ? read.value : undefined,
      uses: uses.status === "fulfilled" ? uses.value : undefined,
    };
  });
  const addr = loaded.value?.read?.addr ?? loaded.value?.uses?.addr;
  useEffect(() => {
    if (addr) program.onShown?.("the data or import", addr);
  }, [addr]);
  return (
    <Await loaded={loaded} waiting="Reading…">
      {({ read, uses }) => (
        <>
          <div class="caption mono">
            <span class="clipped t-global">
              <Text of={uses?.name ?? target} />
            </span>
            <span class="faint">
              <Text
                of={[
                  uses?.name && addr,
                  read?.section,
                  read?.file_offset && `file offset ${read.file_offset}`,
                ]
                  .filter(Boolean)
                  .join(" · ")}
              />
            </span>
          </div>
          <div class="data" tabIndex={0} data-home>
            <h3>
              References <span class="tally">{count(uses?.total ?? 0)}</span>
            </h3>
            {!uses?.total && <p class="faint">Nothing that was analysed refers to it.</p>}
            {uses?.references.map((use) => (
              <button
                class="item reference"
                onClick={() => go({ pane: use.function ? "code" : "data", target: use.from })}
              >
                <span class="faint">{use.from}</span>
                <span class="clipped t-function">
                  <Text of={use.function} />
                </span>
                <span class="clipped">
                  <Text of={use.text ?? use.kind} />
                </span>
              </button>
            ))}
            {uses && uses.total > REFERENCES_SHOWN && (
              <p class="faint">These are the first {REFERENCES_SHOWN}.</p>
            )}
            {read?.hex && (
              <>
                <h3>Bytes</h3>
                <Dump read={read} />
              </>
            )}
          </div>
        </>
      )}
    </Await>
  );
}
