// A function's callers, callees and variables.
import type { Decompiled, Link } from "../base/answers";
import { classes, clipping, count, Text, visible } from "../base/text";
import type { Place } from "./places";

interface Props {
  decompiled: Decompiled;
  lit: string | undefined;
  go: (place: Place) => void;
  onVariable: (id: string) => void;
}

function Links(props: Props & { title: string; links?: Link[]; total?: number; uses?: string }) {
  const { links = [], total = 0, go } = props;
  return (
    <details open>
      <summary>
        {props.title} <span class="tally">{count(total)}</span>
      </summary>
      {links.map((link) => (
        <button
          class={classes("item", link.in_library && "dimmed")}
          title={visible(`${link.name} at ${link.addr}`)}
          onClick={() =>
            go({ pane: link.import ? "data" : "code", target: link.addr, uses: props.uses })
          }
        >
          <span class={classes(clipping(link.name), link.import ? "t-import" : "t-function")}>
            <Text of={link.name} />
          </span>
          {link.indirect && <span class="faint">by address</span>}
        </button>
      ))}
      {total > links.length && (
        <button
          class="item faint"
          onClick={() => go({ pane: "graph", target: props.decompiled.addr })}
        >
          {count(total - links.length)} more in the graph
        </button>
      )}
    </details>
  );
}

export function Sidebar(props: Props) {
  const { decompiled } = props;
  const variables = new Map<string, { name: string; kind: string; uses: number }>();
  for (const { id, text, kind } of decompiled.tokens ?? []) {
    if (id) variables.set(id, { name: text, kind, uses: (variables.get(id)?.uses ?? 0) + 1 });
  }
  return (
    <aside class="sidebar" aria-label="Callers, callees and variables">
      <Links
        {...props}
        title="Callers"
        uses={decompiled.addr}
        links={decompiled.callers}
        total={decompiled.caller_count}
      />
      <Links
        {...props}
        title="Callees"
        links={decompiled.callees}
        total={decompiled.callee_count}
      />
      <details open>
        <summary>
          Variables <span class="tally">{count(variables.size)}</span>
        </summary>
        {[...variables].map(([id, { name, kind, uses }]) => (
          <button
            class="item variable"
            aria-pressed={id === props.lit}
            onClick={() => props.onVariable(id)}
          >
            <span class={`clipped t-${kind}`}>
              <Text of={name} />
            </span>
            <span class="faint">{uses}×</span>
          </button>
        ))}
      </details>
    </aside>
  );
}
