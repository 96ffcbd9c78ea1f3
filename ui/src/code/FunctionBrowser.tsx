import { useEffect, useState } from "preact/hooks";
import type { FunctionRow } from "../base/answers";
import { Choice, Empty, Filter, Icon } from "../base/controls";
import { useSettled } from "../base/hooks";
import { PagedList } from "../base/PagedList";
import { type Arguments, useProgram } from "../base/program";
import { count, counted, Text } from "../base/text";
import type { Place } from "./places";

const ORDERS = {
  address: "By address",
  name: "By name",
  size: "By size",
  callers: "By callers",
  interest: "By interest",
};
const NARROWINGS = { calls: "Calls", string: "Uses", kind: "Kind" };
const FLAGS = ["entry", "exported", "import", "thunk"] as const;

const textOf = (value: unknown) =>
  typeof value === "string" || typeof value === "number" ? String(value) : "";

function cells(row: FunctionRow) {
  return (
    <>
      <span class="faint">{row.addr}</span>
      <span class="clipped">
        <span class={row.import ? "t-import" : "t-function"}>
          <Text of={row.name} />
        </span>
        {FLAGS.map((flag) => row[flag] && <span class="tag">{flag}</span>)}
        {row.uses && (
          <span class="uses faint">
            <Text of={row.uses.join(", ")} />
          </span>
        )}
      </span>
      <span class="number">{count(row.size ?? 0)}</span>
      <span class="number">{count(row.callers ?? 0)}</span>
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
  const [sort, setSort] = useState(textOf(props.asked.sort) || "address");
  const [narrowings, setNarrowings] = useState(() =>
    Object.entries(NARROWINGS)
      .map(([key, label]) => ({ key, label, value: textOf(props.asked[key]) }))
      .filter(({ value }) => value),
  );
  const [total, setTotal] = useState<number>();
  const query = {
    filter: useSettled(typed),
    sort,
    ...Object.fromEntries(narrowings.map(({ key, value }) => [key, value])),
  };
  useEffect(() => {
    if (props.isShown) program.onShown?.("the list of functions");
  }, [props.isShown]);

  const heading = (order: string, label: string, kind?: string) => (
    <button
      class={kind}
      aria-pressed={sort === order}
      title={`Sort by ${order}`}
      onClick={() => setSort(order)}
    >
      {label}
      {sort === order && <Icon name="down" />}
    </button>
  );
  return (
    <>
      <div class="toolbar wrapping">
        <Filter label="Filter by name" value={typed} onInput={setTyped} />
        <Choice label="Order" value={sort} options={ORDERS} onChange={setSort} />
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
          {total !== undefined && counted(total, "function")}
        </span>
      </div>
      <PagedList
        label="Functions"
        columns="function-columns"
        header={[
          heading("address", "Address"),
          heading("name", "Name"),
          heading("size", "Size", "number"),
          heading("callers", "Callers", "number"),
        ]}
        empty={
          <Empty title="No functions match">
            Try a shorter filter. A file without readable code has none.
          </Empty>
        }
        query={JSON.stringify(query)}
        edition={program.edition}
        load={async (offset, limit) => {
          const page = await program.read("functions", { ...query, offset, limit });
          return { rows: page.functions, total: page.total };
        }}
        cells={cells}
        onOpen={(row) => props.go({ pane: row.import ? "data" : "code", target: row.addr })}
        onTotal={setTotal}
      />
    </>
  );
}
