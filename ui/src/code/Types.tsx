// One struct with its fields; or, without a target, a place to declare types and find them again.
import { useState } from "preact/hooks";
import { Await, Problem } from "../base/controls";
import { useAction, useLoaded } from "../base/hooks";
import { useProgram } from "../base/program";
import { Text } from "../base/text";
import { type Aspect, Editor, HintBar, nameAspect, ReadOnly } from "./EditBar";
import type { PaneProps } from "./places";

function fieldsOf(declaration: string) {
  const body = /\{(.*)\}/s.exec(declaration)?.[1] ?? "";
  return body.split(";").flatMap((part) => {
    const text = part.trim();
    const name = (/\(\*+(\w+)/.exec(text) ?? /(\w+)(?:\[\d+\])*$/.exec(text))?.[1];
    return name
      ? [{ name, text, type: text.replace(new RegExp(` ?\\b${name}\\b(?=[[)]|$)`), "") }]
      : [];
  });
}

function Declarations({ initial }: { initial: string }) {
  const program = useProgram();
  const [text, setText] = useState(initial);
  const [saved, setSaved] = useState(initial);
  const saving = useAction();
  const save = () =>
    saving.run(() => program.edit({ action: "declare", text }).then(() => setSaved(text)));
  return (
    <>
      <textarea
        class="mono declarations"
        aria-label="Declarations"
        placeholder="struct entry { int amount; struct entry *next; };"
        spellcheck={false}
        readOnly={program.isReadOnly}
        value={text}
        data-home
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <div class="edit-bar">
        {program.isReadOnly ? (
          <ReadOnly />
        ) : (
          <>
            <span class="faint grow" role="status">
              {text === saved && text !== initial
                ? "Saved."
                : "Structs, unions, enums and typedefs, in C."}
            </span>
            <button class="primary" disabled={saving.isBusy || text === saved} onClick={save}>
              Save
            </button>
          </>
        )}
        <Problem of={saving.error} />
      </div>
    </>
  );
}

function Inferred({ target, go, declaration }: PaneProps & { declaration: string }) {
  const [chosen, setChosen] = useState<number>();
  const fields = fieldsOf(declaration);
  const field = fields[chosen ?? -1];
  // A gap is named by its offset, and a type for it makes a field there.
  const member = `${target}.${field?.name.replace(/^gap_/, "field_")}`;
  const isGap = field?.name.startsWith("gap_");
  const type: Aspect = {
    label: "Type",
    initial: isGap ? "" : (field?.type ?? ""),
    toEdit: (text) => ({ action: "type", target: member, text, remove: !text }),
  };
  return (
    <>
      <div class="data" tabIndex={0} data-home>
        <button class="item t-type" aria-pressed={chosen === -1} onClick={() => setChosen(-1)}>
          <Text of={`struct ${target}`} />
        </button>
        {fields.map(({ text }, index) => (
          <button
            class="item member"
            aria-pressed={index === chosen}
            onClick={() => setChosen(index)}
          >
            <Text of={`${text};`} />
          </button>
        ))}
      </div>
      {field ? (
        <Editor key={chosen} aspects={isGap ? [type] : [nameAspect(field.name, member), type]}>
          {!isGap && <button onClick={() => go({ pane: "data", target: member })}>All uses</button>}
        </Editor>
      ) : chosen === -1 ? (
        <Editor
          aspects={[nameAspect(target, target)]}
          onDone={(name) => name && go({ pane: "types", target: name })}
        />
      ) : (
        <HintBar>Click the struct or a field to edit it.</HintBar>
      )}
    </>
  );
}

export function Types(props: PaneProps) {
  const program = useProgram();
  const { target } = props;
  const loaded = useLoaded("", program.edition, async () => {
    const isIt = (name: string | undefined) => name?.replace(/^\w+ /, "") === target;
    const { annotations } = await program.read("annotate", { limit: 0 });
    const declared = annotations?.filter((note) => note.kind === "declaration") ?? [];
    if (!target) return { declaration: "", declared };
    const own = declared.find((note) => isIt(note.part));
    if (own) return { declaration: own.value };
    const { functions } = await program.read("functions", {
      kind: "types",
      filter: target,
      limit: 0,
    });
    const found = functions.find((row) => isIt(row.name));
    if (!found) throw new Error(`${target} is not a type that was inferred or declared here`);
    return { declaration: found.declaration ?? "", isInferred: found.language === "inferred" };
  });
  return (
    <Await loaded={loaded} waiting="Working out the types…">
      {({ declaration, isInferred, declared }) =>
        isInferred ? (
          <Inferred {...props} declaration={declaration} />
        ) : (
          <>
            {!!declared?.length && (
              <div class="toolbar targets" role="group" aria-label="Declared types">
                {declared.map(({ part = "" }) => (
                  <button
                    class="chip mono"
                    onClick={() => props.go({ pane: "types", target: part.replace(/^\w+ /, "") })}
                  >
                    <Text of={part} />
                  </button>
                ))}
              </div>
            )}
            <Declarations initial={declaration} />
          </>
        )
      }
    </Await>
  );
}
