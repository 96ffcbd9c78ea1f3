// The queue of files that were dropped or chosen. It goes on whatever page is shown.
import { useEffect, useRef, useState } from "preact/hooks";
import type { Status, StoredFile } from "../base/answers";
import { IconButton } from "../base/controls";
import { messageOf } from "../base/hooks";
import { byteSize, Text } from "../base/text";
import { findKnown, get, post, upload } from "./api";
import { followTriage } from "./events";
import { Standing } from "./evidence";
import { goTo, linkTo } from "./routes";

export const FILES_CHANGED = "vitrine-files-changed";

interface Item {
  file: File;
  stop: AbortController;
  sent?: number;
  stored?: StoredFile;
  error?: string;
}

export function useUploads(status: Status | undefined) {
  const [items, setItems] = useState<Item[]>([]);
  const last = useRef({ upload: Promise.resolve(), triage: Promise.resolve() }).current;

  function update(item: Item, change: Partial<Item>) {
    Object.assign(item, change);
    setItems((old) => [...old]);
    if (change.stored) dispatchEvent(new Event(FILES_CHANGED));
  }
  function dismiss(item: Item) {
    item.stop.abort();
    setItems((old) => old.filter((other) => other !== item));
  }

  async function triage(item: Item, { sha256 }: StoredFile) {
    if (item.stop.signal.aborted) return;
    update(item, { stored: await post<StoredFile>(`files/${sha256}/triage`) });
    await followTriage(sha256, item.stop.signal, {});
    update(item, { stored: await get<StoredFile>(`files/${sha256}`) });
  }

  /** `from` is the page on which a single file was dropped. It opens if the user is still there. */
  async function send(item: Item, from: string | undefined) {
    const { file, stop } = item;
    const limit = status?.max_size ?? Infinity;
    if (file.size > limit)
      throw new Error(
        `it has ${byteSize(file.size)}, over the limit of ${byteSize(limit)}. Raise it with --max-size.`,
      );
    update(item, { sent: 0 });
    const known = await findKnown(file);
    // Under a new name it is sent again, so that the store learns that name.
    const { sha256 } =
      known?.name === file.name
        ? known
        : await upload(file, stop.signal, (sent) => update(item, { sent }));
    const stored = await get<StoredFile>(`files/${sha256}`);
    update(item, { stored });
    if (from === location.hash && !stop.signal.aborted) {
      goTo(linkTo("report", undefined, stored.sha256));
      if (stored.name === file.name) dismiss(item);
    } else if (!stored.verdict) {
      last.triage = last.triage.then(() => triage(item, stored)).catch(fail(item));
    }
  }
  const fail = (item: Item) => (error: unknown) => update(item, { error: messageOf(error) });

  function take(files: FileList | null | undefined) {
    const added = [...(files ?? [])].map((file) => ({ file, stop: new AbortController() }));
    const isAlone = added.length === 1 && items.every((item) => item.stored ?? item.error);
    const from = isAlone ? location.hash : undefined;
    setItems((old) => [...old, ...added]);
    for (const item of added)
      last.upload = last.upload.then(() => send(item, from)).catch(fail(item));
  }
  return { items, take, dismiss };
}

function Row({ item, dismiss }: { item: Item; dismiss: () => void }) {
  const { file, sent, stored, error } = item;
  return (
    <li>
      <div class="row">
        <a class="grow clipped" href={stored && linkTo("report", undefined, stored.sha256)}>
          <Text of={file.name} />
        </a>
        {stored ? (
          <Standing of={stored} />
        ) : error ? null : sent === undefined ? (
          <span class="faint">waiting</span>
        ) : (
          <progress aria-label="Upload" value={sent} max={file.size} />
        )}
        <IconButton icon="close" label={stored || error ? "Dismiss" : "Cancel"} onClick={dismiss} />
      </div>
      {stored && stored.name !== file.name && (
        <p class="faint">
          <Text of={`It has the same bytes as ${stored.name}, and is shown under that name.`} />
        </p>
      )}
      {error && (
        <p class="error" role="alert">
          <Text of={error} />
        </p>
      )}
    </li>
  );
}

/** It also makes the whole page take a drop. */
export function Uploads({ items, take, dismiss }: ReturnType<typeof useUploads>) {
  const [isOver, setOver] = useState(false);
  const isBusy = items.some((item) => !item.stored && !item.error);
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    addEventListener(
      "dragover",
      (event) => setOver(!!event.dataTransfer?.types.includes("Files")),
      { signal },
    );
    addEventListener("dragleave", () => setOver(false), { signal });
    addEventListener(
      "drop",
      (event) => {
        setOver(false);
        take(event.dataTransfer?.files);
      },
      { signal },
    );
    if (isBusy) addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
    return () => leaving.abort();
  }, [items]);
  return (
    <>
      {isOver && <div class="dropping" />}
      {items.length > 0 && (
        <section class="uploads" aria-label="Uploads">
          <div class="row">
            <h2 class="grow">Uploads</h2>
            {!isBusy && (
              <button class="link" onClick={() => items.forEach(dismiss)}>
                Clear
              </button>
            )}
          </div>
          <ul>
            {items.map((item) => (
              <Row item={item} dismiss={() => dismiss(item)} />
            ))}
          </ul>
        </section>
      )}
    </>
  );
}
