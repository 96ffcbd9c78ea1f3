// A function as instructions.
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Answers, Instruction } from "../base/answers";
import { Await } from "../base/controls";
import { useProgram } from "../base/program";
import { addressOf, classes, Text } from "../base/text";
import { CommentBar, HintBar } from "./EditBar";
import { Listing } from "./Listing";
import type { PaneProps } from "./places";
import { useTarget } from "./targets";

type Disassembled = Answers["disassemble"];

/** Sets off the part of a line that names where it leads; failing that, all of its operands. */
function partsOf({ text, comment, leads_to: goal }: Instruction) {
  const mnemonic = text.split(" ", 1)[0] ?? "";
  const operands = text.slice(mnemonic.length).trimStart();
  const remark = comment ? `  ; ${comment}` : "";
  const label = goal && [goal.name, goal.addr].find((each) => each && operands.includes(each));
  const isInRemark = goal && !label && remark.includes(goal.name ?? goal.addr);
  return {
    mnemonic,
    operands: <Linked text={operands} link={goal && !isInRemark ? (label ?? operands) : ""} />,
    remark: <Linked text={remark} link={isInRemark ? (goal.name ?? goal.addr) : ""} />,
  };
}

function Linked({ text, link }: { text: string; link: string }) {
  if (!link) return <Text of={text} />;
  const start = text.lastIndexOf(link);
  return (
    <>
      <Text of={text.slice(0, start)} />
      <span class="name t-function">
        <Text of={link} />
      </span>
      <Text of={text.slice(start + link.length)} />
    </>
  );
}

export function InstructionRow(props: {
  instruction: Instruction;
  index: number;
  isCurrent: boolean;
}) {
  const { instruction, index, isCurrent } = props;
  return useMemo(() => {
    const { mnemonic, operands, remark } = partsOf(instruction);
    return (
      <div
        class={classes("line", isCurrent && "current", instruction.jump_target && "jump-target")}
        data-line={index}
        data-addr={instruction.addr}
      >
        <span class="gutter">{instruction.addr}</span>
        <span class="bytes clipped">{instruction.bytes}</span>
        <span class="source">
          <span class="mnemonic t-keyword">
            <Text of={mnemonic} />{" "}
          </span>
          {operands}
          {instruction.comment && <span class="t-comment">{remark}</span>}
        </span>
      </div>
    );
  }, [instruction, isCurrent]);
}

function Instructions({
  listing,
  target,
  visit,
  go,
  onPoint,
}: PaneProps & { listing: Disassembled }) {
  const program = useProgram();
  const instructions = useMemo(() => listing.instructions ?? [], [listing]);
  const texts = useMemo(
    () => instructions.map((each) => `${each.addr} ${each.text} ${each.comment ?? ""}`),
    [listing],
  );
  const scroller = useRef<HTMLDivElement>(null);
  const input = useRef<HTMLInputElement>(null);
  const [line, setLine] = useState(() => {
    const wanted = addressOf(target) ?? -1n;
    const exact = instructions.findIndex(({ addr }) => addressOf(addr) === wanted);
    const index =
      exact >= 0
        ? exact
        : instructions.findLastIndex(({ addr }) => (addressOf(addr) ?? 0n) <= wanted);
    return index < 0 ? undefined : index;
  });
  const current = instructions[line ?? -1];
  useEffect(() => program.onShown?.("the disassembly", listing.addr), []);

  function follow(instruction: Instruction | undefined) {
    const goal = instruction?.leads_to;
    if (!goal) return;
    onPoint({ addr: instruction.addr });
    go({ pane: goal.import ? "data" : "assembly", target: goal.addr });
  }

  function onKey({ key }: KeyboardEvent) {
    if (key === "Enter") follow(current);
    if (key === ";") input.current?.focus({ preventScroll: true });
    return key === "Enter" || key === ";";
  }

  return (
    <>
      {listing.name && (
        <div class="caption mono">
          <span class="clipped t-function">
            <Text of={listing.name} />
          </span>
          <span class="faint">{listing.addr}</span>
        </div>
      )}
      <Listing
        label="Disassembly"
        kind="assembly"
        {...{ visit, texts, scroller, onKey }}
        current={line}
        row={(index) => (
          <InstructionRow
            instruction={instructions[index] as Instruction}
            index={index}
            isCurrent={index === line}
          />
        )}
        onMove={setLine}
        onReading={(index) => onPoint({ addr: instructions[index ?? -1]?.addr ?? listing.addr })}
        onClick={(event, index) =>
          (event.target as HTMLElement).closest(".name")
            ? follow(instructions[index])
            : setLine(index)
        }
      />
      {current ? (
        <CommentBar
          target={current.addr}
          input={input}
          onDone={() => scroller.current?.focus({ preventScroll: true })}
        />
      ) : (
        <HintBar>Click a branch to follow it, or a line to comment on it.</HintBar>
      )}
    </>
  );
}

export function Assembly(props: PaneProps & { children?: ComponentChildren }) {
  const program = useProgram();
  const loaded = useTarget(props.target, (target) =>
    program.read("disassemble", { target, bytes: true, limit: 0 }),
  );
  return (
    <>
      {props.children}
      <Await loaded={loaded} waiting="Disassembling…">
        {(listing) => <Instructions {...props} listing={listing} />}
      </Await>
    </>
  );
}
