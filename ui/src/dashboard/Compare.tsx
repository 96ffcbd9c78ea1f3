// Two builds side by side. The target is the other's hash, and after a colon a function of this one.
import { useState } from "preact/hooks";
import type { Answers, StoredFiles } from "../base/answers";
import { Await, Choice, Empty } from "../base/controls";
import { useLoaded } from "../base/hooks";
import { useProgram } from "../base/program";
import { classes, count, Text, visible } from "../base/text";
import { get } from "./api";
import { goTo, linkTo } from "./routes";

const FIRST_FUNCTIONS = 200;

interface Row {
  old?: string;
  new?: string;
  isChanged?: boolean;
  isHeading?: boolean;
}

/** A run of lines that were removed stands beside the run that was added in its place. */
function rowsOf(diff: string): Row[] {
  const rows: Row[] = [];
  let unpaired = 0;
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    const text = line.slice(1);
    const partner = line[0] === "+" ? rows[unpaired++] : undefined;
    if (partner) partner.new = text;
    else if (line[0] === "+") rows.push({ new: text, isChanged: true });
    else if (line[0] === "-") rows.push({ old: text, isChanged: true });
    else unpaired = rows.push(line[0] === "@" ? { isHeading: true } : { old: text, new: text });
  }
  return rows;
}

function Sides({ other, addr }: { other: string; addr: string }) {
  const program = useProgram();
  const loaded = useLoaded(other + addr, program.edition, () =>
    program.read("diff", { new: other, target: addr, limit: 0 }),
  );
  return (
    <Await loaded={loaded} waiting="Decompiling both…">
      {({ matches: [match], old_name, new_name }) =>
        match?.diff ? (
          <div class="sides mono" tabIndex={0}>
            <a href={linkTo("code", match.old)}>
              <Text of={`${old_name}: ${match.old_name}`} />
            </a>
            <a href={linkTo("code", match.new, other)}>
              <Text of={`${new_name}: ${match.new_name}`} />
            </a>
            {rowsOf(match.diff).map((row) =>
              (["old", "new"] as const).map((side) => (
                <span
                  class={classes(
                    row.isHeading && "skip",
                    row.isChanged && row[side] !== undefined && side,
                  )}
                >
                  <Text of={row[side]} />
                </span>
              )),
            )}
          </div>
        ) : (
          <Empty title="Its decompiled code is the same in both" />
        )
      }
    </Await>
  );
}

function Changes(props: {
  diff: Answers["diff"];
  other: string;
  addr?: string;
  showMore: () => void;
}) {
  const { diff, other, addr } = props;
  const changed = diff.matches.filter((match) => match.changed);
  const item = (name: string, note: string, link: string, isShown?: boolean) => (
    <a class="item" href={link} aria-selected={isShown}>
      <span class="clipped">
        <Text of={name} />
      </span>
      <span class="faint">{note}</span>
    </a>
  );
  const shown = addr ?? changed[0]?.old;
  const { changed: all = 0, added = 0, removed = 0 } = diff.counts ?? {};
  return (
    <div class="split">
      <nav class="changes" aria-label="Changed functions">
        {changed.map((match) =>
          item(
            match.old_name,
            `${Math.round(100 * match.similarity)}% alike`,
            linkTo("compare", `${other}:${match.old}`),
            match.old === shown,
          ),
        )}
        {diff.added?.map((each) => item(each.name, "added", linkTo("code", each.addr, other)))}
        {diff.removed?.map((each) => item(each.name, "removed", linkTo("code", each.addr)))}
        {all + added + removed >
          changed.length + (diff.added?.length ?? 0) + (diff.removed?.length ?? 0) && (
          <button class="item faint" onClick={props.showMore}>
            Show more
          </button>
        )}
      </nav>
      {shown ? <Sides other={other} addr={shown} /> : <Empty title="No function has changed" />}
    </div>
  );
}

export function CompareTab({ sha256, target = "" }: { sha256: string; target?: string }) {
  const program = useProgram();
  const [other = "", addr] = target.split(":");
  const [limit, setLimit] = useState(FIRST_FUNCTIONS);
  const stored = useLoaded("", program.edition, () => get<StoredFiles>("files?limit=0"));
  const loaded = useLoaded(other, program.edition + limit, async () =>
    other ? program.read("diff", { new: other, limit }) : null,
  );
  const others = (stored.value?.files ?? []).filter((file) => file.sha256 !== sha256);
  const options = Object.fromEntries(
    others.map((file) => [file.sha256, `${visible(file.name)} (${file.sha256.slice(0, 8)})`]),
  );
  return (
    <>
      <div class="toolbar wrapping">
        <Choice
          label="Later build"
          value={other}
          options={{ "": "Choose a later build", ...options }}
          onChange={(chosen) => goTo(linkTo("compare", chosen))}
        />
        <span class="faint total" role="status">
          {Object.entries(loaded.value?.counts ?? {})
            .map(([kind, number]) => `${count(number)} ${kind}`)
            .join(", ")}
        </span>
      </div>
      <Await loaded={loaded} waiting="Matching functions…">
        {(diff) =>
          diff ? (
            <Changes diff={diff} other={other} addr={addr} showMore={() => setLimit(5 * limit)} />
          ) : (
            <Empty title="Compare this file with another build">
              Drop the other build on the page first.
            </Empty>
          )
        }
      </Await>
    </>
  );
}
