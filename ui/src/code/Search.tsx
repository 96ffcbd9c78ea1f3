// A search of the whole program. The place's target is "KIND:QUERY".
import { useState } from "preact/hooks";
import type { Match } from "../base/answers";
import { Await, Choice, Empty } from "../base/controls";
import { useLoaded } from "../base/hooks";
import { useProgram } from "../base/program";
import { count } from "../base/text";
import { PlaceRow } from "./Data";
import type { PaneProps, Place } from "./places";

const FIRST_MATCHES = 200;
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

export function Search({ target, go }: PaneProps) {
  const program = useProgram();
  const [, kind = "", query = ""] = /^(\w*):(.*)$/s.exec(target) ?? [];
  const [typed, setTyped] = useState(query);
  const [limit, setLimit] = useState(FIRST_MATCHES);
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
            <div class="data">
              {found.matches.map((match) => (
                <PlaceRow
                  place={placeOf(match)}
                  holder={match.function ?? match.used_by?.[0]?.function ?? match.kind}
                  text={match.text ?? match.name}
                  go={go}
                />
              ))}
              {found.total > found.matches.length && (
                <p>
                  <button class="link" onClick={() => setLimit(5 * limit)}>
                    Show more
                  </button>
                </p>
              )}
            </div>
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
