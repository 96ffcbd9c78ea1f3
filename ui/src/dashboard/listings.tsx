// The tabs that list strings and imports, of which there may be any number.
import { useState } from "preact/hooks";
import { Choice, Empty, Filter } from "../base/controls";
import { useSettled } from "../base/hooks";
import { PagedList } from "../base/PagedList";
import { useProgram } from "../base/program";
import { clipping, counted, Text } from "../base/text";
import { linkTo, linkToEvidence } from "./routes";

const CLASSES = {
  "": "All classes",
  hidden: "Hidden",
  url: "URLs",
  domain: "Domains",
  ip: "IP addresses",
  path: "Paths",
  registry: "Registry keys",
  command: "Commands",
  keyword: "Keywords",
};

export const headings = (...names: string[]) => names.map((name) => <span>{name}</span>);

export const Cell = ({ of, kind = "" }: { of: string | undefined; kind?: string }) => (
  <span class={`clipped ${kind}`}>
    <Text of={of} />
  </span>
);

export function StringsTab() {
  const program = useProgram();
  const [typed, setTyped] = useState("");
  const [kind, setKind] = useState("");
  const [sort, setSort] = useState("rank");
  const [total, setTotal] = useState<number>();
  const query = { filter: useSettled(typed), class: kind, sort };
  return (
    <>
      <div class="toolbar wrapping">
        <Filter label="Filter strings" value={typed} onInput={setTyped} />
        <Choice label="Class" value={kind} options={CLASSES} onChange={setKind} />
        <Choice
          label="Order"
          value={sort}
          options={{ rank: "Most telling first", address: "By address" }}
          onChange={setSort}
        />
        <span class="faint total">{total !== undefined && counted(total, "string")}</span>
      </div>
      <PagedList
        label="Strings"
        columns="string-columns"
        header={headings("Address", "Text", "Class", "Used by")}
        empty={<Empty title="No strings match" />}
        query={JSON.stringify(query)}
        edition={program.edition}
        load={async (offset, limit) => {
          const page = await program.read("strings", { ...query, offset, limit });
          return { rows: page.strings, total: page.total };
        }}
        cells={(row) => (
          <>
            <Cell kind="faint" of={row.addr ?? `file:${row.file_offset}`} />
            <Cell of={row.text} />
            <Cell
              kind="faint"
              of={[row.class, row.how && `hidden: ${row.how}`].filter(Boolean).join(", ")}
            />
            <Cell
              kind="t-function"
              of={row.used_by?.map((use) => use.function ?? use.addr).join(", ")}
            />
          </>
        )}
        onOpen={(row) =>
          (location.hash = linkToEvidence(
            (row.how && row.used_by?.find((use) => use.function)) || row,
          ))
        }
        onTotal={setTotal}
      />
    </>
  );
}

export function ImportsTab() {
  const program = useProgram();
  const [typed, setTyped] = useState("");
  const [total, setTotal] = useState<number>();
  const filter = useSettled(typed);
  return (
    <>
      <div class="toolbar wrapping">
        <Filter label="Filter by name or library" value={typed} onInput={setTyped} />
        <span class="faint total">{total !== undefined && counted(total, "import")}</span>
      </div>
      <PagedList
        label="Imports"
        columns="import-columns"
        header={headings("Address", "Name", "Library")}
        empty={<Empty title={filter ? "No imports match" : "The file imports nothing"} />}
        query={filter}
        edition={0}
        load={async (offset, limit) => {
          const page = await program.read("info", { detail: "imports", filter, offset, limit });
          return { rows: page.imports ?? [], total: page.total ?? 0 };
        }}
        cells={(row) => (
          <>
            <Cell kind="faint" of={row.addr} />
            <Cell
              kind={`t-import ${clipping(row.demangled ?? row.name)}`}
              of={row.demangled ?? row.name}
            />
            <Cell kind="faint from-start" of={row.library} />
          </>
        )}
        onOpen={(row) => (location.hash = linkTo("data", row.addr ?? row.name))}
        onTotal={setTotal}
      />
    </>
  );
}
