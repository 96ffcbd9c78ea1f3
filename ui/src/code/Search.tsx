// A search of the whole program. The place's target is "KIND:QUERY".
import { useState } from "preact/hooks";
import type { Match } from "../base/answers";
import { Await, Choice, Empty } from "../base/controls";
import { useLoaded } from "../base/hooks";
import { useProgram } from "../base/program";
import { count } from "../base/text";
import { PlaceRow } from "./Data";
import type { PaneProps, Place } from "./places";
import { Rows, useLimit } from "./reading";

const KINDS = {
  "": "Strings and names",
  code: "Decompiled code",
  bytes: "Bytes",
  constant: "Constants",
};

const placeOf = ({ addr, file_offset, line }: Match): Place =>
  addr
    ? { pane: "code", target: addr, line: line && line - 1 }
    : { pane: "data", target: `file:${file_offset}` };

function wordsOf(match: Match) {
  const text = match.text ?? match.name;
  return match.kind === "function"
    ? { holder: text }
    : { holder: match.function ?? match.used_by?.[0]?.function ?? match.kind, text };
}

export function Search({ target, visit, go }: PaneProps) {
  const program = useProgram();
  const [, kind = "", query = ""] = /^(\w*):(.*)$/s.exec(target) ?? [];
  const [typed, setTyped] = useState(query);
  const { limit, showMore } = useLimit(visit);
  const loaded = useLoaded("", program.edition + limit, async () =>
    query
      ? ((await program.read("search", { queries: [query], kind, limit })).results[0] ?? null)
      : null,
  );
  const search = (wanted: string) => go({ pane: "search", target: `${wanted}:${typed}` });
  return (
    <>
      <div class="toolbar wrapping">
        <input
          type="search"
          class="filter mono"
          aria-label="Search the program"
          placeholder="Search the program"
          spellcheck={false}
          value={typed}
          data-home
          onInput={(event) => setTyped(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && search(kind)}
        />
        <Choice label="Search in" value={kind} options={KINDS} onChange={search} />
        <span class="faint total" role="status">
          {loaded.value && `${count(loaded.value.total)} found`}
        </span>
      </div>
      <Await loaded={loaded} waiting="Searching…">
        {(found) =>
          found?.total ? (
            <Rows visit={visit}>
              {found.matches.map((match) => (
                <PlaceRow place={placeOf(match)} {...wordsOf(match)} go={go} />
              ))}
              {found.total > found.matches.length && showMore}
            </Rows>
          ) : (
            <Empty title={found ? "Nothing was found" : "Type, and press Enter"}>
              Text finds strings and names, 48 8b ?? 05 finds bytes, and 0xedb88320 a constant.
            </Empty>
          )
        }
      </Await>
    </>
  );
}
