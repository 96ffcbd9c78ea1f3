// The small parts that every page is made of.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Loaded } from "./hooks";
import { classes, Text } from "./text";

const ICONS = {
  back: "M10 3 5 8l5 5",
  forward: "m6 3 5 5-5 5",
  down: "m4 6 4 4 4-4",
  up: "m4 10 4-4 4 4",
  find: "M11 7a4 4 0 1 1-8 0 4 4 0 0 1 8 0zM10 10l3.5 3.5",
  bytes: "M6 2.5 5 13.5M11 2.5l-1 11M3 6h10.5M2.5 10H13",
  undo: "M5.5 3 2.5 6l3 3M2.5 6h7a3.5 3.5 0 0 1 0 7H6",
  ask: "M2.5 3h11v8H8l-3 2.5V11H2.5z",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  refresh: "M13 8a5 5 0 1 1-1.6-3.7M12 1.8v3H9",
  sidebar: "M2.5 3h11v10h-11zM9.5 3v10",
  expand: "M9.5 2.5h4v4M13.5 2.5 9 7M6.5 13.5h-4v-4M2.5 13.5 7 9",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  close: "m4 4 8 8M12 4l-8 8",
  copy: "M5.5 5.5h8v8h-8zM3 10.5h-.5v-8h8V3",
  check: "m3 8.5 3.5 3.5L13 4.5",
  theme: "M8 2.5a5.5 5.5 0 1 0 5.5 6.3A4.3 4.3 0 0 1 8 2.5z",
  upload: "M8 10.5v-8M5 5.5l3-3 3 3M2.5 10.5v3h11v-3",
  case: "M2.5 2.5h11v11h-11zM5.5 8l2.5-2.5M6.5 11 11 6.5",
};

export function Icon({ name }: { name: keyof typeof ICONS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function IconButton(props: {
  icon: keyof typeof ICONS;
  label: string;
  onClick: () => void;
  disabled?: boolean;
  pressed?: boolean;
}) {
  return (
    <button
      class="icon-button"
      title={props.label}
      aria-label={props.label}
      aria-pressed={props.pressed}
      disabled={props.disabled}
      onClick={props.onClick}
    >
      <Icon name={props.icon} />
    </button>
  );
}

export function Choice(props: {
  label: string;
  value: string;
  options: Record<string, string>;
  onChange: (value: string) => void;
}) {
  return (
    <select
      aria-label={props.label}
      value={props.value}
      onChange={(event) => props.onChange(event.currentTarget.value)}
    >
      {Object.entries(props.options).map(([value, label]) => (
        <option value={value}>{label}</option>
      ))}
    </select>
  );
}

export function Filter(props: { label: string; value: string; onInput: (text: string) => void }) {
  return (
    <input
      type="search"
      class="filter"
      spellcheck={false}
      aria-label={props.label}
      placeholder={props.label}
      value={props.value}
      onInput={(event) => props.onInput(event.currentTarget.value)}
    />
  );
}

/** A line above the content, which can be closed. */
export function Notice(props: { isError?: boolean; children: ComponentChildren }) {
  const [isClosed, setClosed] = useState(false);
  return isClosed ? null : (
    <div
      class={classes("notice", props.isError && "error")}
      role={props.isError ? "alert" : "note"}
    >
      <div class="grow">{props.children}</div>
      <IconButton icon="close" label="Close the note" onClick={() => setClosed(true)} />
    </div>
  );
}

export function Problem({ of }: { of: string | undefined }) {
  return of === undefined ? null : (
    <p class="error" role="alert">
      <Text of={of} />
    </p>
  );
}

export function Waiting({ children }: { children: ComponentChildren }) {
  return (
    <div class="state waiting" role="status">
      <span class="spinner" />
      {children}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="state">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Failure(props: {
  error: string;
  retry?: () => void;
  children?: ComponentChildren;
}) {
  return (
    <div class="state failure" role="alert">
      <strong>That did not work</strong>
      <p>
        <Text of={props.error} />
      </p>
      <div class="row">
        {props.retry && <button onClick={props.retry}>Try again</button>}
        {props.children}
      </div>
    </div>
  );
}

/** Shows a value once it has come, and until then what has become of it. */
export function Await<Value>(props: {
  loaded: Loaded<Value>;
  waiting: string;
  /** Offered beside a failure. */
  wayOut?: ComponentChildren;
  children: (value: Value) => VNode;
}) {
  const { value, error, retry } = props.loaded;
  if (error !== undefined)
    return (
      <Failure error={error} retry={retry}>
        {props.wayOut}
      </Failure>
    );
  return value === undefined ? <Waiting>{props.waiting}</Waiting> : props.children(value);
}
