// A function as source code.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Decompiled, Token } from "../base/answers";
import { Await, IconButton, Notice } from "../base/controls";
import { useProgram } from "../base/program";
import { addressOf, classes, Text } from "../base/text";
import { Assembly } from "./Assembly";
import { Data } from "./Data";
import { CommentBar, HintBar, NameBar } from "./EditBar";
import {
  addressOfLine,
  identityOf,
  type Line,
  linesOf,
  sameLine,
  signatureLine,
  structNameOf,
  textOf,
} from "./lines";
import { Listing, nextAmong } from "./Listing";
import { type Found, locate } from "./locate";
import type { PaneProps } from "./places";
import { Sidebar } from "./Sidebar";
import { useTarget } from "./targets";

const LEAST_SEEN = 24;

function CodeLine(props: { line: Line; index: number; isCurrent: boolean; lit?: string }) {
  const { line, index, isCurrent } = props;
  const lit = line.names.some((name) => identityOf(name) === props.lit) ? props.lit : undefined;
  return useMemo(
    () => (
      <div class={classes("line", isCurrent && "current")} data-line={index} data-addr={line.addr}>
        <span class="gutter" title={line.addr}>
          {index + 1}
        </span>
        <span class="source">
          {line.pieces.map(({ text, token }) => {
            const identity = identityOf(token);
            return (
              <span
                class={
                  token &&
                  classes(`t-${token.kind}`, identity && "name", !!lit && identity === lit && "lit")
                }
                data-name={token && identity && line.names.indexOf(token)}
              >
                <Text of={text} />
              </span>
            );
          })}
        </span>
      </div>
    ),
    [line, isCurrent, lit],
  );
}

type Props = PaneProps & { hasSidebar: boolean };

function Code(props: Props & { found: Found; decompiled: Decompiled }) {
  const { decompiled, found, go, visit } = props;
  const program = useProgram();
  const lines = useMemo(() => linesOf(decompiled), [decompiled]);
  const texts = useMemo(() => lines.map(textOf), [lines]);
  const signature = signatureLine(lines, decompiled.addr);
  const scroller = useRef<HTMLDivElement>(null);
  const input = useRef<HTMLInputElement>(null);
  const [cursor, setCursor] = useState<{ line?: number; name?: string }>(() => ({
    line: found.line,
    name: identityOf(
      found.datum
        ? lines[found.line ?? -1]?.names.find(({ addr }) => addr === found.datum)
        : undefined,
    ),
  }));
  const line = lines[cursor.line ?? -1];
  const lineAddr = cursor.line === signature ? decompiled.addr : addressOfLine(line);
  const chosen = cursor.name
    ? decompiled.tokens?.find((token) => identityOf(token) === cursor.name)
    : undefined;
  const isDatum = (token: Token) => token.kind === "global" || token.kind === "string";

  function point(index: number | undefined) {
    // Declarations and braces have no address of their own.
    const addr = index ? lines.slice(index).find((each) => each.addr)?.addr : undefined;
    const datum = chosen && isDatum(chosen) ? chosen.addr : undefined;
    props.onPoint({ addr: addr ?? decompiled.addr, line: index, datum });
  }
  useEffect(() => (cursor.name ? point(cursor.line) : undefined), [cursor.name]);
  useEffect(() => program.onShown?.("the decompiled function", decompiled.addr), []);

  // In a narrow view, the chosen name may lie beyond the edge.
  useEffect(() => {
    const box = scroller.current;
    const frame = box?.getBoundingClientRect();
    const places = [...(box?.querySelectorAll(".current .lit") ?? [])].map(
      (each) => each.getBoundingClientRect().left,
    );
    if (!box || !frame || places[0] === undefined) return;
    if (!places.some((left) => left >= frame.left && left < frame.right - LEAST_SEEN))
      box.scrollLeft += places[0] - frame.left - frame.width / 3;
  }, [cursor.line, cursor.name]);

  // A comment that is added or removed moves the lines below it.
  const before = useRef(lines);
  useEffect(() => {
    const [old, index] = [before.current, cursor.line];
    before.current = lines;
    if (old.length === lines.length || index === undefined) return;
    const moved = sameLine(old, index, lines);
    if (moved !== undefined) setCursor({ ...cursor, line: moved });
  }, [lines]);

  /** False if the token leads nowhere else. */
  function follow(token: Token, from: number | undefined): boolean {
    const struct = structNameOf(token);
    if (token.id || (token.addr === decompiled.addr && !struct)) return false;
    if (token.kind === "label") {
      const index = lines.findIndex(
        (other, at) =>
          at !== from &&
          other.names[0]?.text === token.text &&
          other.pieces.at(-1)?.text.startsWith(":"),
      );
      if (index >= 0) setCursor({ line: index, name: identityOf(token) });
      return index >= 0;
    }
    point(from);
    const pane = token.kind === "function" ? "code" : token.kind === "type" ? "types" : "data";
    go({ pane, target: struct ?? token.addr });
    return true;
  }

  function onClick(event: MouseEvent, index: number) {
    const element = event.target as HTMLElement;
    const token = lines[index]?.names[Number(element.closest<HTMLElement>(".name")?.dataset.name)];
    if (event.detail === 1 && getSelection()?.isCollapsed === false) return;
    const isLink = token && ["function", "import", "label"].includes(token.kind);
    if (isLink && follow(token, index)) return;
    setCursor({ line: index, name: identityOf(token) });
    if (element.closest(".gutter") || (token && event.detail > 1)) edit();
  }

  const [editRequests, setEditRequests] = useState(0);
  const edit = () => setEditRequests(editRequests + 1);
  useEffect(() => {
    if (!editRequests) return;
    input.current?.focus({ preventScroll: true });
    input.current?.select();
  }, [editRequests]);

  function stepThroughUses(name: string | undefined, isBackwards: boolean) {
    const uses = lines.flatMap((each, at) =>
      each.names.some((token) => identityOf(token) === name) ? [at] : [],
    );
    setCursor({
      name,
      line: nextAmong(uses, name === cursor.name ? cursor.line : undefined, isBackwards),
    });
  }

  function onKey({ key, shiftKey }: KeyboardEvent) {
    if (key === "ArrowRight" || key === "ArrowLeft") {
      const names = [...new Set(line?.names.map(identityOf))];
      if (key === "ArrowLeft") names.reverse();
      setCursor({ ...cursor, name: names[(names.indexOf(cursor.name) + 1) % names.length] });
    } else if (key === "Enter" && chosen) {
      if (!follow(chosen, cursor.line)) edit();
    } else if (key === "F3" && chosen) {
      stepThroughUses(cursor.name, shiftKey);
    } else if ((key === "n" || key === "F2") && chosen) {
      edit();
    } else if (key === ";" || key === "Escape") {
      setCursor({ line: cursor.line });
      if (key === ";") edit();
    } else {
      return false;
    }
    return true;
  }

  const editing = { input, onDone: () => scroller.current?.focus({ preventScroll: true }) };
  const leadsOn = chosen && (isDatum(chosen) || structNameOf(chosen));
  return (
    <>
      {found.datum && (
        <Notice>
          <code>{found.datum}</code> is not code. The marked line uses it.{" "}
          <button class="link" onClick={() => go({ pane: "data", target: found.datum })}>
            Bytes and references
          </button>
        </Notice>
      )}
      {decompiled.warnings && (
        <Notice>
          <Text of={decompiled.warnings.map((warning) => `Note: ${warning}.`).join(" ")} />
        </Notice>
      )}
      <div class="split">
        <Listing
          label="Decompiled code"
          {...{ visit, texts, scroller, onKey, onClick }}
          current={cursor.line}
          row={(index) => (
            <CodeLine
              line={lines[index] as Line}
              index={index}
              isCurrent={index === cursor.line}
              lit={cursor.name}
            />
          )}
          onMove={(index) => setCursor({ line: index })}
          onReading={point}
        />
        {props.hasSidebar && (
          <Sidebar
            decompiled={decompiled}
            lit={cursor.name}
            go={go}
            onVariable={(id) => stepThroughUses(id, false)}
          />
        )}
      </div>
      {chosen && chosen.kind !== "label" ? (
        <NameBar {...editing} token={chosen} within={decompiled}>
          <div class="group">
            <IconButton
              icon="up"
              label="Previous use"
              onClick={() => stepThroughUses(cursor.name, true)}
            />
            <IconButton
              icon="down"
              label="Next use"
              onClick={() => stepThroughUses(cursor.name, false)}
            />
          </div>
          {leadsOn && (
            <button onClick={() => follow(chosen, cursor.line)}>
              {isDatum(chosen) ? "Show data" : chosen.owner ? "All uses" : "Show type"}
            </button>
          )}
        </NameBar>
      ) : lineAddr ? (
        <CommentBar {...editing} target={lineAddr} />
      ) : (
        <HintBar>Click a call to follow it, a name to edit it, or a line to comment on it.</HintBar>
      )}
    </>
  );
}

export function Decompiler(props: Props) {
  const program = useProgram();
  const loaded = useTarget(props.target, (target, first?: Found) =>
    locate(program, { ...props.place, target }, first),
  );
  // A name may be misspelt, or belong to several functions.
  const wayOut = addressOf(props.target) === null && (
    <button onClick={() => props.go({ pane: "search", target: `:${props.target}` })}>
      Search for it
    </button>
  );
  return (
    <Await loaded={loaded} waiting="Decompiling…" wayOut={wayOut}>
      {(found) =>
        !found.decompiled ? (
          <Data {...props} target={found.addr} />
        ) : found.decompiled.error ? (
          <Assembly {...props} target={found.addr}>
            <Notice>
              <Text of={`There is no source: ${found.decompiled.error}.`} />
            </Notice>
          </Assembly>
        ) : found.hasNoLine ? (
          <Assembly {...props} target={found.addr}>
            <Notice>
              No line of the source shows <code>{found.datum ?? found.addr}</code>, so this is the
              assembly.{" "}
              <button
                class="link"
                onClick={() => props.go({ pane: "code", target: found.addr, near: true })}
              >
                Nearest line
              </button>
            </Notice>
          </Assembly>
        ) : (
          <Code {...props} found={found} decompiled={found.decompiled} />
        )
      }
    </Await>
  );
}
