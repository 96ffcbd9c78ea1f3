// One file: its name, and a tab for each way to look at it.
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Answers, Status } from "../base/answers";
import { Failure, Waiting } from "../base/controls";
import { useEdition } from "../base/hooks";
import { type Program, ProgramContext } from "../base/program";
import { byteSize, Text, visible } from "../base/text";
import { Explorer } from "../code/Explorer";
import { type Navigator, PANES, type Place } from "../code/places";
import { post } from "./api";
import { CapabilitiesTab, RulesTab } from "./claims";
import { CompareTab } from "./Compare";
import { ContentsTab } from "./contents";
import { Standing } from "./evidence";
import { Download, Removal } from "./FileActions";
import { FindingsTab } from "./Findings";
import { ImportsTab, StringsTab } from "./listings";
import { ReportTab } from "./ReportTab";
import { goTo, linkTo, linkToPlace, type Route } from "./routes";
import { useTriage } from "./triage";

/** While another tab is shown, the code stays where it was. */
function useNavigator(route: Route & { visit: string }): Navigator & { link: string } {
  const pane = PANES.find((name) => name === route.tab);
  const first: Place = { pane: "functions" };
  const kept = useRef({
    place: first,
    latest: first,
    visit: "",
    entry: "",
    isShown: false,
  }).current;
  if (pane && route.visit !== kept.entry) {
    const place = { ...route, pane };
    if (kept.isShown || !kept.visit || linkToPlace(place) !== linkToPlace(kept.latest))
      Object.assign(kept, { place, latest: place, visit: route.visit });
    kept.entry = route.visit;
  }
  kept.isShown = !!pane;
  const { visit } = kept;
  return {
    place: kept.place,
    visit,
    link: linkToPlace(kept.latest),
    go: (place) => goTo(linkToPlace(place)),
    amend(place) {
      if (visit !== kept.visit) return;
      kept.latest = place;
      if (history.state === kept.entry) history.replaceState(kept.entry, "", linkToPlace(place));
    },
    back: () => history.back(),
    forward: () => history.forward(),
  };
}

export function FilePage(props: {
  sha256: string;
  route: Route & { visit: string };
  status: Status;
}) {
  const { sha256, route } = props;
  const [edition, advance] = useEdition();
  const navigator = useNavigator(route);
  const compared = useRef<string>();
  if (route.tab === "compare") compared.current = route.target;
  const tabs: Record<string, [string, () => VNode]> = {
    report: ["Report", () => <ReportTab triage={triage} model={props.status.model} />],
    code: ["Code", () => <Explorer navigator={navigator} />],
    strings: ["Strings", () => <StringsTab />],
    imports: ["Imports", () => <ImportsTab />],
    contents: ["Contents", () => <ContentsTab />],
    capabilities: ["Capabilities", () => <CapabilitiesTab />],
    findings: ["Findings", () => <FindingsTab />],
    rules: ["Rules", () => <RulesTab sha256={sha256} />],
    compare: ["Compare", () => <CompareTab sha256={sha256} target={compared.current} />],
  };
  const tab = PANES.some((name) => name === route.tab)
    ? "code"
    : Object.hasOwn(tabs, route.tab)
      ? route.tab
      : "report";
  const triage = useTriage(sha256, tab === "report");
  const { file } = triage;
  // A tab that has been shown stays in the page, and so keeps its filter and its position.
  const opened = useRef(new Set<string>()).current.add(tab);
  useEffect(() => {
    document.title = file ? `${visible(file.name)} · vitrine` : "vitrine";
    return () => (document.title = "vitrine");
  }, [file?.name]);

  if (!file)
    return triage.error ? (
      <Failure error={triage.error} retry={triage.restart} />
    ) : (
      <Waiting>Opening…</Waiting>
    );
  const program: Program = {
    edition,
    isReadOnly: props.status.read_only === true,
    read: (tool, args) => post(`files/${sha256}/tools/${tool}`, args),
    async edit(edit) {
      const done = await post<Answers["annotate"]>(`files/${sha256}/annotations`, {
        edits: [edit],
      });
      advance();
      return done;
    },
    ask: props.status.model
      ? (question, addr) =>
          program.read("ask", { question: `About the function that holds ${addr}: ${question}` })
      : undefined,
  };
  const links: Record<string, string> = {
    code: navigator.link,
    compare: linkTo("compare", compared.current),
  };
  return (
    <ProgramContext.Provider value={program}>
      <div class="file-head">
        <h1 class="clipped">
          <Text of={file.name} />
        </h1>
        <Standing of={file} />
        <span class="faint grow clipped">
          <Text of={[file.description, byteSize(file.size)].filter(Boolean).join(" · ")} />
        </span>
        <div class="row">
          {file.verdict && !triage.isRunning && (
            <>
              {tab === "report" && <button onClick={triage.restart}>Triage again</button>}
              <Download sha256={sha256} />
            </>
          )}
          {!program.isReadOnly && <Removal sha256={sha256} />}
        </div>
      </div>
      <nav class="tabs" aria-label="Parts of the file">
        {Object.entries(tabs).map(([name, [label]]) => (
          <a href={links[name] ?? linkTo(name)} aria-current={name === tab ? "page" : undefined}>
            {label}
          </a>
        ))}
      </nav>
      {Object.entries(tabs).map(([name, [, content]]) => (
        <div key={name} class="pane" hidden={name !== tab}>
          {opened.has(name) && content()}
        </div>
      ))}
    </ProgramContext.Provider>
  );
}
