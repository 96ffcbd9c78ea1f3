// Where files are chosen, and the history of those before them, with their members as a tree.
import { useEffect, useRef, useState } from "preact/hooks";
import type { Status, StoredFile, StoredFiles } from "../base/answers";
import { Await, Empty, Filter, Icon, IconButton } from "../base/controls";
import { useEdition, useLoaded, useSettled } from "../base/hooks";
import { byteSize, count, counted, Text } from "../base/text";
import { get } from "./api";
import { Standing } from "./evidence";
import { linkTo } from "./routes";
import { FILES_CHANGED } from "./Uploads";

const FILES_A_PAGE = 50;
const PAUSE = 1000;

type Taker = (files: FileList | null) => void;

function DropZone({ status, take }: { status: Status; take: Taker }) {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <div class="drop">
      <Icon name="upload" />
      <strong>Drop files to look at them</strong>
      <span class="faint">
        Any format, up to {byteSize(status.max_size)}. Each is parsed in a sandbox, and never run.
        {status.model && ` The model ${status.model} will read its strings and code.`}
      </span>
      <button class="primary" onClick={() => picker.current?.click()}>
        Choose files
      </button>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          take(currentTarget.files);
          currentTarget.value = "";
        }}
      />
    </div>
  );
}

function useFiles(filter: string, parent: string) {
  const [edition, advance] = useEdition();
  const [pages, setPages] = useState(1);
  const query = new URLSearchParams({ filter, parent, limit: String(pages * FILES_A_PAGE) });
  const loaded = useLoaded(filter, edition + pages, () =>
    get<StoredFiles>(`files?${query.toString()}`),
  );
  useEffect(() => {
    const isRunning = loaded.value?.files.some((file) => file.triage === "running");
    const timer = isRunning ? setTimeout(advance, PAUSE) : undefined;
    addEventListener(FILES_CHANGED, advance);
    return () => {
      clearTimeout(timer);
      removeEventListener(FILES_CHANGED, advance);
    };
  }, [loaded.value]);
  return { loaded, showMore: () => setPages(pages + 1) };
}

function Members({ parent, depth }: { parent: string; depth: number }) {
  return <Rows {...useFiles("", parent)} depth={depth} />;
}

function Row({ file, depth }: { file: StoredFile; depth: number }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <div class="entry">
        <span class="twist" style={{ marginLeft: `${18 * depth}px` }}>
          {file.members && (
            <IconButton
              icon={isOpen ? "down" : "forward"}
              label={counted(file.members, "member")}
              pressed={isOpen}
              onClick={() => setOpen(!isOpen)}
            />
          )}
        </span>
        <a href={linkTo("report", undefined, file.sha256)}>
          <strong class="clipped">
            <Text of={file.member ?? file.name} />
          </strong>
          <span>
            <Standing of={file} />
          </span>
          <span class="faint clipped">
            <Text of={file.description} />
          </span>
          <span class="faint number">{byteSize(file.size)}</span>
          <span class="faint mono">{file.sha256.slice(0, 10)}</span>
          <span class="faint number">{file.opened.slice(0, 10)}</span>
        </a>
      </div>
      {isOpen && <Members parent={file.sha256} depth={depth + 1} />}
    </>
  );
}

function Rows({ loaded, showMore, depth }: ReturnType<typeof useFiles> & { depth: number }) {
  return (
    <Await loaded={loaded} waiting="Listing…">
      {({ files, total }) => (
        <>
          {files.map((file) => (
            <Row key={file.sha256} file={file} depth={depth} />
          ))}
          {total > files.length && (
            <button class="link" onClick={showMore}>
              Show more
            </button>
          )}
        </>
      )}
    </Await>
  );
}

function History() {
  const [typed, setTyped] = useState("");
  const filter = useSettled(typed.trim());
  // A filter finds members too, wherever they lie.
  const files = useFiles(filter, filter ? "" : "none");
  const total = files.loaded.value?.total;
  return (
    <section aria-label="History">
      <div class="row history-head">
        <h2 class="grow">
          History {total !== undefined && <span class="tally">{count(total)}</span>}
        </h2>
        <Filter label="Filter by name or hash" value={typed} onInput={setTyped} />
      </div>
      <div class="history">
        {total === 0 && (
          <Empty title={filter ? "No files match" : "No files yet"}>
            Files that you or your assistant open are listed here.
          </Empty>
        )}
        <Rows {...files} depth={0} />
      </div>
    </section>
  );
}

export const Home = (props: { status: Status; take: Taker }) => (
  <div class="scroller">
    <div class="home column">
      <DropZone {...props} />
      <History />
    </div>
  </div>
);
