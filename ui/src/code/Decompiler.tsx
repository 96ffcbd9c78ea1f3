// A function as C.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Decompiled, Token } from "../base/answers";
import { Await, Failure } from "../base/controls";
import { useLoaded } from "../base/hooks";
import { type Program, useProgram } from "../base/program";
import { classes, Text } from "../base/text";
import { Data } from "./Data";
import { CommentBar, HintBar, RenameBar } from "./EditBar";
import { identityOf, type Line, lineAt, linesOf, signatureLine } from "./lines";
import type { PaneProps } from "./places";
import { lineAfterKey, useCurrentLineInSight } from "./scrolling";
import { Sidebar } from "./Sidebar";

interface Found {
  /** Absent if the target is data that no code uses. */
  decompiled?: Decompiled;
  /** The instruction to show. */
  addr: string;
  isData?: boolean;
}

async function find(program: Program, target: string): Promise<Found> {
  const decompile = async (addr: string) =>
    (await program.read("decompile", { target: addr, tokens: true, limit: 0 })).functions[0];
  try {
    return { decompiled: await decompile(target), addr: target };
  } catch (failure) {
    // Evidence is often a string or an import, whose place in the code is where it is used.
    const uses = await program.read("xrefs", { target }).catch(() => undefined);
    const use = uses?.references.find((reference) => reference.function);
    if (use) return { decompiled: await decompile(use.from), addr: use.from, isData: true };
    await program.read("read", { target, count: 1 }).catch(() => {
      throw failure;
    });
    return { addr: target };
  }
}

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

function Code(props: Props & Found & { decompiled: Decompiled }) {
  const { decompiled, go } = props;
  const program = useProgram();
  const lines = useMemo(() => linesOf(decompiled), [decompiled]);
  const signature = signatureLine(lines, decompiled.addr);
  const scroller = useRef<HTMLDivElement>(null);
  const input = useRef<HTMLInputElement>(null);
  const [cursor, setCursor] = useState<{ line?: number; name?: string }>(() => ({
    line: props.addr === decompiled.addr ? undefined : lineAt(lines, props.addr),
  }));
  const line = lines[cursor.line ?? -1];
  const lineAddr = cursor.line === signature ? decompiled.addr : line?.addr;
  const chosen = cursor.name
    ? decompiled.tokens?.find((token) => identityOf(token) === cursor.name)
    : undefined;

  useCurrentLineInSight(scroller, cursor.line);
  useEffect(() => props.onPoint(lineAddr ?? decompiled.addr), [lineAddr]);
  useEffect(() => program.onShown?.("the decompiled function", decompiled.addr), []);

  /** False if the token leads nowhere else. */
  function follow(token: Token, from: Line | undefined): boolean {
    if (token.id || token.addr === decompiled.addr) return false;
    if (token.kind === "label") {
      const index = lines.findIndex(
        (other) =>
          other !== from &&
          other.names[0]?.text === token.text &&
          other.pieces.at(-1)?.text.startsWith(":"),
      );
      if (index >= 0) setCursor({ line: index, name: identityOf(token) });
      return index >= 0;
    }
    if (from?.addr) props.onPoint(from.addr);
    go({ pane: token.kind === "function" ? "code" : "data", target: token.addr });
    return true;
  }

  function onClick(event: MouseEvent) {
    const element = event.target as HTMLElement;
    const index = Number(element.closest<HTMLElement>(".line")?.dataset.line);
    const token = lines[index]?.names[Number(element.closest<HTMLElement>(".name")?.dataset.name)];
    const isSelecting = event.detail === 1 && getSelection()?.isCollapsed === false;
    if (!lines[index] || isSelecting) return;
    if (token && token.kind !== "global" && follow(token, lines[index])) return;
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

  function onKeyDown(event: KeyboardEvent) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const next = lineAfterKey(event.key, cursor.line, lines.length);
    if (next !== undefined) {
      setCursor({ line: next });
    } else if (event.key === "ArrowRight" || event.key === "ArrowLeft") {
      const names = [...new Set(line?.names.map(identityOf))];
      if (event.key === "ArrowLeft") names.reverse();
      setCursor({ ...cursor, name: names[(names.indexOf(cursor.name) + 1) % names.length] });
    } else if (event.key === "Enter" && chosen) {
      if (!follow(chosen, line)) edit();
    } else if ((event.key === "n" || event.key === "F2") && chosen) {
      edit();
    } else if (event.key === ";" || event.key === "Escape") {
      setCursor({ line: cursor.line });
      if (event.key === ";") edit();
    } else {
      return;
    }
    event.preventDefault();
  }

  const editing = { input, onDone: () => scroller.current?.focus({ preventScroll: true }) };
  const isRenameable = chosen && chosen.kind !== "import" && chosen.kind !== "label";
  return (
    <>
      {props.isData && (
        <div class="notice">
          <span class="grow">
            <code>
              <Text of={props.target} />
            </code>{" "}
            is not code. The marked line uses it.
          </span>
          <button class="link" onClick={() => go({ pane: "data", target: props.target })}>
            Bytes and references
          </button>
        </div>
      )}
      {decompiled.warnings?.map((warning) => (
        <div class="notice">
          <Text of={`Note: ${warning}.`} />
        </div>
      ))}
      <div class="split">
        <div
          ref={scroller}
          class="code"
          role="group"
          aria-label="Decompiled code"
          tabIndex={0}
          data-home
          onClick={onClick}
          onKeyDown={onKeyDown}
        >
          <div class="lines">
            {lines.map((each, index) => (
              <CodeLine
                line={each}
                index={index}
                isCurrent={index === cursor.line}
                lit={cursor.name}
              />
            ))}
          </div>
        </div>
        {props.hasSidebar && (
          <Sidebar
            decompiled={decompiled}
            lit={cursor.name}
            go={go}
            onVariable={(id) =>
              setCursor({
                name: id,
                line: lines.findIndex((each) => each.names.some((name) => name.id === id)),
              })
            }
          />
        )}
      </div>
      {isRenameable ? (
        <RenameBar
          {...editing}
          name={chosen.text}
          target={chosen.id ? decompiled.addr : (chosen.addr ?? "")}
          variable={chosen.id}
        >
          {chosen.kind === "global" && (
            <button onClick={() => follow(chosen, line)}>Show data</button>
          )}
        </RenameBar>
      ) : lineAddr ? (
        <CommentBar {...editing} target={lineAddr} />
      ) : (
        <HintBar>
          Click a call to follow it, a name to rename it, or a line to comment on it.
        </HintBar>
      )}
    </>
  );
}

export function Decompiler(props: Props) {
  const program = useProgram();
  const loaded = useLoaded(props.target, program.edition, () => find(program, props.target));
  return (
    <Await loaded={loaded} waiting="Decompiling…">
      {({ decompiled, ...found }) =>
        !decompiled ? (
          <Data {...props} />
        ) : decompiled.error ? (
          <Failure error={decompiled.error}>
            <button onClick={() => props.go({ pane: "assembly", target: found.addr })}>
              Show the disassembly
            </button>
          </Failure>
        ) : (
          <Code {...props} {...found} decompiled={decompiled} />
        )
      }
    </Await>
  );
}
