// What can be done with a whole file: downloading its report, and removing it.
import { useRef, useState } from "preact/hooks";
import { Icon, IconButton, Problem } from "../base/controls";
import { useAction } from "../base/hooks";
import { downloadReport, send } from "./api";
import { goTo } from "./routes";

const FORMATS = {
  html: "HTML",
  markdown: "Markdown",
  text: "Text",
  json: "JSON",
  stix: "STIX",
  csv: "Indicators as CSV",
  navigator: "ATT&CK Navigator layer",
};

export function Download({ sha256 }: { sha256: string }) {
  const menu = useRef<HTMLDetailsElement>(null);
  const { run, error } = useAction();
  const close = () => menu.current?.removeAttribute("open");
  function leave() {
    menu.current?.querySelector("summary")?.focus();
    close();
  }
  function onKeyDown({ key, target }: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (key === "Escape") leave();
    if (!step || !menu.current) return false;
    menu.current.open = true;
    const items = [...menu.current.querySelectorAll("button")];
    const at = items.indexOf(target as HTMLButtonElement);
    items.at(at < 0 ? Math.min(step, 0) : (at + step) % items.length)?.focus();
    return true;
  }
  return (
    <details
      ref={menu}
      class="menu"
      onKeyDown={(event) => onKeyDown(event) && event.preventDefault()}
      onFocusOut={(event) => menu.current?.contains(event.relatedTarget as Node | null) || close()}
    >
      <summary>
        Download report <Icon name="down" />
      </summary>
      <div class="popup" tabIndex={-1}>
        {Object.entries(FORMATS).map(([format, label]) => (
          <button onClick={() => run(() => downloadReport(sha256, format).then(leave))}>
            {label}
          </button>
        ))}
        <Problem of={error} />
      </div>
    </details>
  );
}

export function Removal({ sha256 }: { sha256: string }) {
  const [isAsked, setAsked] = useState(false);
  const { run, error, isBusy } = useAction();
  const remove = () =>
    run(() => send(`files/${sha256}`, { method: "DELETE" }).then(() => goTo("#/")));
  return (
    <div class="menu" onKeyDown={(event) => event.key === "Escape" && setAsked(false)}>
      <IconButton
        icon="trash"
        label="Remove the file"
        pressed={isAsked}
        onClick={() => setAsked(!isAsked)}
      />
      {isAsked && (
        <div class="popup asking" role="alertdialog" aria-label="Remove the file">
          <p>
            Remove it from the store, with its report, annotations, findings and members? If it was
            uploaded, this may be the only copy.
          </p>
          <Problem of={error} />
          <div class="row">
            <button class="danger" disabled={isBusy} onClick={remove}>
              Remove
            </button>
            <button onClick={() => setAsked(false)}>Keep</button>
          </div>
        </div>
      )}
    </div>
  );
}
