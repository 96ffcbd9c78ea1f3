// The parts in which a report's claims are shown.
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Evidence, Located, StoredFile } from "../base/answers";
import { Icon } from "../base/controls";
import { count, Text, visible } from "../base/text";
import { linkToEvidence } from "./routes";

export function Section(props: { title: string; total?: number; children: ComponentChildren }) {
  return (
    <section aria-label={props.title}>
      <h2>
        {props.title} {props.total !== undefined && <span class="tally">{count(props.total)}</span>}
      </h2>
      {props.children}
    </section>
  );
}

export const Verdict = ({ of }: { of: string }) => (
  <span class="verdict" data-verdict={of}>
    {of}
  </span>
);

/** The verdict, or why there is none. */
export function Standing({ of }: { of: StoredFile }) {
  if (of.verdict && of.triage !== "running") return <Verdict of={of.verdict} />;
  const words: Record<string, string> = { running: "triaging…", failed: "triage failed" };
  return <span class="faint">{words[of.triage ?? ""] ?? "not triaged"}</span>;
}

export function PlaceLink({ of }: { of: Located }) {
  if (!of.addr && !of.file_offset) return null;
  return (
    <a class="mono place" href={linkToEvidence(of)}>
      <Text of={of.addr ?? `file:${of.file_offset}`} />
    </a>
  );
}

export function EvidenceList({ items = [] }: { items?: Evidence[] }) {
  return (
    <ul class="evidence">
      {items.map((item) => (
        <li>
          <PlaceLink of={item} />
          <span>
            {item.function && (
              <span class="mono faint holder">
                <Text of={item.function} />{" "}
              </span>
            )}
            <Text of={item.text} />
          </span>
        </li>
      ))}
    </ul>
  );
}

export function Techniques({
  ids = [],
  names,
}: {
  ids?: string[];
  names?: Record<string, string>;
}) {
  return (
    <>
      {ids.map((id) => (
        <span class="tag technique" title={visible(`ATT&CK ${id} ${names?.[id] ?? ""}`)}>
          <Text of={`${id} ${names?.[id] ?? ""}`.trim()} />
        </span>
      ))}
    </>
  );
}

/** What is copied is what is seen, so no hidden character gets pasted into a terminal. */
export function Copyable({ value, label }: { value: string; label?: string }) {
  const [outcome, setOutcome] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setOutcome(""), 2000);
    return () => clearTimeout(timer);
  }, [outcome]);
  async function copy(button: HTMLElement) {
    try {
      await navigator.clipboard.writeText(
        label ? value.split("\n").map(visible).join("\n") : visible(value),
      );
      setOutcome("Copied");
    } catch {
      // Plain HTTP to another machine has no clipboard.
      getSelection()?.selectAllChildren((label && button.previousElementSibling) || button);
      setOutcome("Press Ctrl+C");
    }
  }
  return (
    <button class="copyable" title="Copy" onClick={(event) => void copy(event.currentTarget)}>
      <span class={label ? "" : "mono"}>
        <Text of={label ?? value} />
      </span>
      <Icon name={outcome === "Copied" ? "check" : "copy"} />
      <span class="outcome" role="status">
        {outcome}
      </span>
    </button>
  );
}
