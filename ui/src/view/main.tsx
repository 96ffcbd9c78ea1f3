// An MCP Apps view. It starts from the model's call, and reads all that it shows through the
// app-only tools, so none of that reaches the model.
import {
  App,
  applyDocumentTheme,
  applyHostStyleVariables,
  type McpUiHostContext,
} from "@modelcontextprotocol/ext-apps";
import { render } from "preact";
import { useMemo } from "preact/hooks";
import type { Answers } from "../base/answers";
import "../base/base.css";
import { Empty, Failure, IconButton, Waiting } from "../base/controls";
import { messageOf, useEdition } from "../base/hooks";
import { type Arguments, type Program, ProgramContext } from "../base/program";
import { Explorer } from "../code/Explorer";
import { type Place, useHistory } from "../code/places";
import { News } from "./news";

const USUAL_HEIGHT = 480;
// The first call on a large file waits for its analysis. The server has a budget of its own.
const PATIENCE = { timeout: 30 * 60 * 1000 };

interface Context {
  sha256?: string;
  error?: string;
  read_only?: boolean;
}

const app = new App(
  { name: "vitrine", version: "1" },
  { availableDisplayModes: ["inline", "fullscreen"] },
);
const root = document.getElementById("root") as HTMLElement;
const call: { asked?: Arguments; context?: Context; isCancelled?: boolean; count: number } = {
  count: 0,
};

async function callTool<Answer>(name: string, args: Arguments): Promise<Answer> {
  const result = await app.callServerTool({ name, arguments: args }, PATIENCE);
  const data = result.structuredContent as (Answer & { error?: string }) | undefined;
  if (result.isError || !data) throw new Error(data?.error ?? "the host passed on no answer");
  return data;
}

function targetsOf(asked: Arguments): string[] {
  return [asked.target]
    .flat()
    .flatMap((each) =>
      typeof each === "number"
        ? [`0x${each.toString(16)}`]
        : typeof each === "string" && each
          ? [each]
          : [],
    );
}

function startOf(asked: Arguments): Place {
  const [target] = targetsOf(asked);
  const view = document.documentElement.dataset.view;
  if (view === "functions" || !target) return { pane: "functions" };
  return { pane: view === "call-graph" ? "graph" : "code", target };
}

function View({ asked, context }: { asked: Arguments; context: Context }) {
  const [edition, advance] = useEdition();
  const navigator = useHistory(startOf(asked));
  const program = useMemo((): Omit<Program, "edition"> => {
    const binary = context.sha256 ?? asked.binary;
    const news = new News(context.sha256, (text) => {
      // A host need not offer this, and the view works without it.
      app.updateModelContext({ content: [{ type: "text", text }] }).catch(() => undefined);
    });
    return {
      isReadOnly: context.read_only === true,
      read: (tool, args) => callTool("view_read", { tool, arguments: { ...args, binary } }),
      async edit(edit) {
        const done = await callTool<Answers["annotate"]>("view_annotate", {
          binary,
          edits: [edit],
        });
        news.edit(edit);
        advance();
        return done;
      },
      ask:
        app.getHostCapabilities()?.message &&
        (async (question, addr) => {
          const text = news.question(question, addr);
          const { isError } = await app.sendMessage({
            role: "user",
            content: [{ type: "text", text }],
          });
          if (isError) throw new Error("the host did not take the question");
          return undefined;
        }),
      onShown: (what, addr) => news.show(what, addr),
    };
  }, []);
  const host = app.getHostContext();
  const mode = host?.displayMode === "fullscreen" ? "inline" : "fullscreen";
  return (
    <ProgramContext.Provider value={{ ...program, edition }}>
      <Explorer navigator={navigator} asked={asked} targets={targetsOf(asked)}>
        {host?.availableDisplayModes?.includes(mode) && (
          <IconButton
            icon="expand"
            label="Full screen"
            pressed={mode === "inline"}
            onClick={() => void app.requestDisplayMode({ mode })}
          />
        )}
      </Explorer>
    </ProgramContext.Provider>
  );
}

function heightIn(host: McpUiHostContext | undefined): string {
  const room: { height?: number; maxHeight?: number } = host?.containerDimensions ?? {};
  if (host?.displayMode === "fullscreen" || room.height) return "100vh";
  return `${Math.min(USUAL_HEIGHT, room.maxHeight ?? USUAL_HEIGHT)}px`;
}

function show() {
  const host = app.getHostContext();
  if (host?.theme) applyDocumentTheme(host.theme);
  if (host?.styles?.variables) applyHostStyleVariables(host.styles.variables);
  const { asked, context } = call;
  // A target that is no function may still be data, which the view can show.
  const hasContent = context && (context.error === undefined || targetsOf(asked ?? {}).length > 0);
  root.style.height = hasContent ? heightIn(host) : "";
  render(
    hasContent ? (
      <View key={call.count} asked={asked ?? {}} context={context} />
    ) : context?.error ? (
      <Failure error={context.error} />
    ) : call.isCancelled ? (
      <Empty title="The call was cancelled" />
    ) : (
      <Waiting>Analysing…</Waiting>
    ),
    root,
  );
}

app.ontoolinput = ({ arguments: asked }) => (call.asked = asked);
app.ontoolresult = (result) => {
  const fallback = result.isError ? { error: "the call failed" } : {};
  call.context = (result._meta?.["vitrine/view"] as Context | undefined) ?? fallback;
  call.count++;
  show();
};
app.ontoolcancelled = () => {
  call.isCancelled = true;
  show();
};
app.onhostcontextchanged = show;
app.onteardown = () => ({});
show();
app.connect().then(show, (error: unknown) => render(<Failure error={messageOf(error)} />, root));
