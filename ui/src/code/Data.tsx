// What is not code: an import, a datum or a field, with what refers to it and its bytes.
import { useEffect } from "preact/hooks";
import { Await } from "../base/controls";
import { useProgram } from "../base/program";
import { clipping, count, Text } from "../base/text";
import { Bytes } from "./Bytes";
import type { PaneProps, Place } from "./places";
import { Rows, useLimit } from "./reading";
import { useTarget } from "./targets";

export function PlaceRow(props: {
  place: Place;
  holder?: string;
  text?: string;
  go: PaneProps["go"];
}) {
  return (
    <button class="item reference" onClick={() => props.go(props.place)}>
      <span class="faint">{props.place.target}</span>
      <span class={`${clipping(props.holder)} t-function`}>
        <Text of={props.holder} />
      </span>
      {props.text && (
        <span class="clipped">
          <Text of={props.text} />
        </span>
      )}
    </button>
  );
}

export function Data({ target, visit, go, onPoint }: PaneProps) {
  const program = useProgram();
  const { limit, showMore } = useLimit(visit);
  const loaded = useTarget(
    target,
    async (target) => {
      // An import or a field may have no bytes, and what is not mapped has no references.
      const [bytes, references] = await Promise.allSettled([
        program.read("read", { target, count: 1 }),
        program.read("xrefs", { target, limit }),
      ]);
      if (bytes.status === "rejected" && references.status === "rejected") throw bytes.reason;
      const read = bytes.status === "fulfilled" ? bytes.value : undefined;
      return {
        addr: read?.addr,
        read,
        uses: references.status === "fulfilled" ? references.value : undefined,
      };
    },
    "",
    limit,
  );
  const addr = loaded.value?.addr;
  useEffect(() => {
    if (!addr) return;
    onPoint({ addr });
    program.onShown?.("the data or import", addr);
  }, [addr]);
  return (
    <Await loaded={loaded} waiting="Reading…">
      {({ read, uses }) => (
        <>
          <div class="caption mono">
            <span class="clipped t-global">
              <Text of={uses?.name ?? target} />
            </span>
            <span class="faint clipped">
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
          <Rows visit={visit}>
            <h3>
              References <span class="tally">{count(uses?.total ?? 0)}</span>
            </h3>
            {!uses?.total && <p class="faint">Nothing that was analysed refers to it.</p>}
            {uses?.references.map((use) => (
              <PlaceRow
                place={{ pane: use.function ? "code" : "data", target: use.from }}
                holder={use.function}
                text={use.text ?? use.kind}
                go={go}
              />
            ))}
            {uses && uses.total > uses.references.length && showMore}
            {read?.hex && (
              <>
                <h3>Bytes</h3>
                <Bytes target={read.addr ?? `file:${read.file_offset}`} rows={16} />
              </>
            )}
          </Rows>
        </>
      )}
    </Await>
  );
}
