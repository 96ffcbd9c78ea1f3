import { useEffect, useState } from "preact/hooks";
import type { FunctionRow } from "../base/answers";
import { Choice, Empty, Filter, Icon } from "../base/controls";
import { useSettled } from "../base/hooks";
import { PagedList } from "../base/PagedList";
import { type Arguments, useProgram } from "../base/program";
import { classes, count, counted, Text } from "../base/text";
import type { Place } from "./places";

const ORDERS = {
  "": "Usual order",
  address: "By address",
  name: "By name",
  size: "By size",
  callers: "By callers",
  interest: "By interest",
};
const KINDS = {
  "": "All code",
  own: "Own code",
  library: "Library code",
  exports: "Exports",
  types: "Types",
};
const NARROWINGS = { calls: "Calls", string: "Uses" };
const INVENTORIES: Record<string, string> = { types: "type", got: "slot", dylibs: "dylib" };
const FLAGS = ["entry", "exported", "import", "thunk"] as const;

const textOf = (value: unknown) =>
  typeof value === "string" || typeof value === "number" ? String(value) : "";

function cells(row: FunctionRow) {
  const detail = (row.uses ?? row.bases)?.join(", ") ?? row.library;
  return (
    <>
      <span class="faint">{row.addr}</span>
      <span class={classes("clipped", !row.import && !!row.library && !row.examined && "dimmed")}>
        <span class={row.import ? "t-import" : "t-function"}>
          <Text of={row.name} />
        </span>
        {FLAGS.map((flag) => row[flag] && <span class="tag">{flag}</span>)}
        {row.kind && (
          <span class="tag">
            <Text of={row.kind === "type" ? (row.language ?? row.kind) : row.kind} />
          </span>
        )}
        {detail && (
          <span class="uses faint">
            <Text of={detail} />
          </span>
        )}
      </span>
      {!row.kind && <span class="number">{count(row.size ?? 0)}</span>}
      {!row.kind && <span class="number">{count(row.callers ?? 0)}</span>}
    </>
  );
}

/** `asked` has the arguments of the model's call, which the list starts from. */
export function FunctionBrowser(props: {
  asked: Arguments;
  isShown: boolean;
  go: (place: Place) => void;
}) {
  const program = useProgram();
  const [typed, setTyped] = useState(textOf(props.asked.filter));
  const [sort, setSort] = useState(textOf(props.asked.sort));
  const [isReversed, setReversed] = useState(false);
  const [kind, setKind] = useState(textOf(props.asked.kind));
  const [narrowings, setNarrowings] = useState(() =>
    Object.entries(NARROWINGS)
      .map(([key, label]) => ({ key, label, value: textOf(props.asked[key]) }))
      .filter(({ value }) => value),
  );
  const [total, setTotal] = useState<number>();
  const query = {
    filter: useSettled(typed),
    sort,
    kind,
    ...Object.fromEntries(narrowings.map(({ key, value }) => [key, value])),
  };
  // These kinds are no functions, and have neither sizes nor callers nor another order.
  const inventory = INVENTORIES[kind];
  useEffect(() => {
    if (props.isShown) program.onShown?.("the list of functions");
  }, [props.isShown]);

  function sortBy(order: string) {
    setReversed(order === sort && !isReversed);
    setSort(order);
  }
  async function load(offset: number, limit: number) {
    const read = (more: Arguments) => program.read("functions", { ...query, ...more });
    if (!isReversed) return read({ offset, limit });
    const end = (await read({ limit: 1 })).total - offset;
    const page = await read({
      offset: Math.max(end - limit, 0),
      limit: Math.max(Math.min(end, limit), 1),
    });
    return { ...page, functions: page.functions.toReversed() };
  }
  function open(row: FunctionRow) {
    if (row.kind === "type") props.go({ pane: "types", target: row.name.replace(/^\w+ /, "") });
    else if (row.addr)
      props.go({ pane: row.import || row.kind ? "data" : "code", target: row.addr });
  }
  const heading = (order: string, label: string, look?: string) => (
    <button
      class={look}
      aria-pressed={sort === order}
      title={`Sort by ${order}`}
      onClick={() => sortBy(order)}
    >
      {label}
      {sort === order && <Icon name={isReversed ? "up" : "down"} />}
    </button>
  );
  return (
    <>
      <div class="toolbar wrapping">
        <Filter label="Filter by name or address" value={typed} onInput={setTyped} />
        <Choice label="Kind" value={kind} options={{ [kind]: kind, ...KINDS }} onChange={setKind} />
        {kind === "types" && (
          <button onClick={() => props.go({ pane: "types" })}>Your types</button>
        )}
        {!inventory && <Choice label="Order" value={sort} options={ORDERS} onChange={sortBy} />}
        {narrowings.map((each) => (
          <button
            class="chip"
            title="Remove this filter"
            onClick={() => setNarrowings(narrowings.filter((other) => other !== each))}
          >
            <span class="clipped">
              {each.label} <Text of={each.value} />
            </span>
            <Icon name="close" />
          </button>
        ))}
        <span class="faint total" role="status">
          {total !== undefined && counted(total, inventory ?? "function")}
        </span>
      </div>
      <PagedList
        label="Functions"
        columns={inventory ? "inventory-columns" : "function-columns"}
        header={
          inventory
            ? [<span>Address</span>, <span>Name</span>]
            : [
                heading("address", "Address"),
                heading("name", "Name"),
                heading("size", "Size", "number"),
                heading("callers", "Callers", "number"),
              ]
        }
        empty={
          <Empty title={`No ${inventory ?? "function"}s match`}>
            Try a shorter filter. A file without readable code has none.
          </Empty>
        }
        query={JSON.stringify([query, isReversed])}
        edition={program.edition}
        load={async (offset, limit) => {
          const page = await load(offset, limit);
          return { rows: page.functions, total: page.total };
        }}
        cells={cells}
        onOpen={open}
        onTotal={setTotal}
      />
    </>
  );
}
