// The strip under the code, in which the chosen name is edited or the chosen line commented.
import type { ComponentChildren, RefObject } from "preact";
import { useState } from "preact/hooks";
import type { Decompiled, Token } from "../base/answers";
import { Choice, Problem } from "../base/controls";
import { useAction, useLoaded } from "../base/hooks";
import { type Edit, useProgram } from "../base/program";
import { identityOf, structNameOf } from "./lines";

interface Shared {
  input?: RefObject<HTMLInputElement>;
  /** The keyboard goes back to the code. */
  onDone?: (text?: string) => void;
  children?: ComponentChildren;
}

export interface Aspect {
  label: string;
  initial: string;
  example?: string;
  toEdit: (text: string) => Edit;
}

export const ReadOnly = () => (
  <span class="faint grow">
    Read-only. To make changes, start vitrine with <code>--allow-write</code>.
  </span>
);

// Not a form, since a host's sandbox may forbid submitting one.
export function Editor(props: Shared & { aspects: Aspect[] }) {
  const program = useProgram();
  const [chosen, setChosen] = useState(0);
  const [typed, setTyped] = useState<string>();
  const [warning, setWarning] = useState<string>();
  const saving = useAction();
  const aspect = props.aspects[chosen];
  const text = typed ?? aspect?.initial ?? "";
  const canSave = !saving.isBusy && text.trim() !== aspect?.initial;

  function save() {
    if (!canSave || !aspect) return;
    saving.run(async () => {
      setWarning((await program.edit(aspect.toEdit(text.trim()))).warnings?.join(" "));
      setTyped(undefined);
      props.onDone?.(text.trim());
    });
  }

  if (program.isReadOnly || !aspect) {
    return (
      <div class="edit-bar">
        {aspect ? <ReadOnly /> : <span class="grow" />}
        {props.children}
      </div>
    );
  }
  return (
    <div class="edit-bar">
      <div class="field grow">
        {props.aspects.length > 1 ? (
          <Choice
            label="What to edit"
            value={String(chosen)}
            options={Object.fromEntries(props.aspects.map(({ label }, index) => [index, label]))}
            onChange={(index) => {
              setChosen(Number(index));
              setTyped(undefined);
            }}
          />
        ) : (
          <span class="faint">{aspect.label}</span>
        )}
        <input
          ref={props.input}
          class="mono grow"
          aria-label={aspect.label}
          placeholder={aspect.example}
          spellcheck={false}
          value={text}
          aria-invalid={saving.error !== undefined}
          onInput={(event) => {
            setTyped(event.currentTarget.value);
            saving.clear();
          }}
          onKeyDown={(event) => {
            if (event.key === "Enter" && !event.isComposing) save();
            if (event.key === "Escape") props.onDone?.();
          }}
        />
        <button class="primary" disabled={!canSave} onClick={save}>
          Save
        </button>
      </div>
      {props.children}
      <Problem of={saving.error ?? warning} />
    </div>
  );
}

export function nameAspect(initial: string, target?: string, variable?: string): Aspect {
  return {
    label: "Name",
    initial,
    toEdit: (name) => ({ action: "rename", target, variable, name, remove: !name }),
  };
}

/** Prototypes are read as C, which has no room for a name such as `a::b` or `a.(*B).c`. */
function prototypeOf({ signature, name }: Decompiled): string | undefined {
  if (!signature || signature.startsWith("func ")) return undefined;
  return /^\w+$/.test(name) ? signature : signature.replace(name, "");
}

function aspectsOf(token: Token, within: Decompiled, givenType: string): Aspect[] {
  const variable = token.id;
  const target = variable ? within.addr : (structNameOf(token) ?? token.addr);
  const typed = (action: Edit["action"], label: string, initial: string): Aspect => ({
    label,
    initial,
    example: action === "prototype" ? "In C: int (char *text, int size)" : "In C: uint32_t *",
    toEdit: (text) => ({ action, target, variable, text, remove: !text }),
  });
  if (token.kind === "string") return [];
  if (token.kind === "type") return [nameAspect(target ?? "", target)];
  const name = nameAspect(token.text, target, variable);
  if (token.kind === "function" && token.addr === within.addr)
    return [name, typed("prototype", "Prototype", prototypeOf(within) ?? givenType)];
  const isCode = token.kind === "function" || token.kind === "import";
  return [
    name,
    isCode ? typed("prototype", "Prototype", givenType) : typed("type", "Type", givenType),
  ];
}

function useAnnotations() {
  const program = useProgram();
  const { value } = useLoaded("", program.edition, () => program.read("annotate", { limit: 0 }));
  return value?.annotations ?? [];
}

export function NameBar(props: Shared & { token: Token; within: Decompiled }) {
  const { token, within } = props;
  const given = useAnnotations().find(
    ({ kind, addr, part }) =>
      kind === "type" &&
      !token.owner &&
      part === token.id &&
      addr === (token.id ? within.addr : token.addr),
  );
  return (
    <Editor
      {...props}
      key={identityOf(token)}
      aspects={aspectsOf(token, within, given?.value ?? "")}
    />
  );
}

export function CommentBar(props: Shared & { target: string }) {
  const { target } = props;
  const old = useAnnotations().find((note) => note.kind === "comment" && note.addr === target);
  const aspect: Aspect = {
    label: `Comment at ${target}`,
    initial: old?.value ?? "",
    toEdit: (text) => ({ action: "comment", target, text, remove: !text }),
  };
  return <Editor {...props} key={target} aspects={[aspect]} />;
}

export function HintBar({ children }: { children: ComponentChildren }) {
  return <div class="edit-bar faint hint">{children}</div>;
}
