// The harness's page. Its settings are in the URL, so a reload shows the same view with new code.
import type { AppBridge } from "@modelcontextprotocol/ext-apps/app-bridge";
import { render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import "../src/base/base.css";
import { Choice, Failure } from "../src/base/controls";
import { messageOf } from "../src/base/hooks";
import type { Arguments } from "../src/base/program";
import { show, VIEWS } from "./host";
import "./harness.css";

const SOURCES = {
  fixtures: "Fixtures",
  live: "Live server",
  sources: "Live server, views from the sources",
};
const WIDTHS = { 360: "360 px", 760: "760 px", 1000: "1000 px" };
const MESSAGES_KEPT = 300;
const query = new URLSearchParams(location.search);

function useSetting(name: string, usual: string): [string, (value: string) => void] {
  const [value, setValue] = useState(query.get(name) ?? usual);
  return [
    value,
    (next) => {
      query.set(name, next);
      history.replaceState(null, "", `?${query}`);
      setValue(next);
    },
  ];
}

interface Traced {
  direction: string;
  message: { id?: number; method?: string; params?: { name?: string } };
}

function Message({ direction, message }: Traced) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="mono clipped">
        <span class="faint">{direction}</span> {message.method ?? "response"} {message.params?.name}{" "}
        {message.id}
      </summary>
      {isOpen && <pre>{JSON.stringify(message, null, 2)}</pre>}
    </details>
  );
}

function Harness() {
  const [source, setSource] = useSetting("source", "fixtures");
  const [tool, setTool] = useSetting("tool", "decompile");
  const [args, setArgs] = useSetting("arguments", '{"target": "main"}');
  const [width, setWidth] = useSetting("width", "760");
  const [chosenTheme, setTheme] = useSetting("theme", "light");
  const theme = chosenTheme === "dark" ? "dark" : "light";
  const [trace, setTrace] = useState<Traced[]>([]);
  const [told, setTold] = useState<Record<string, string>>({});
  const [error, setError] = useState<string>();
  const holder = useRef<HTMLDivElement>(null);
  const bridge = useRef<AppBridge>();

  async function call() {
    setTrace([]);
    setTold({});
    setError(undefined);
    await bridge.current?.close();
    bridge.current = await show(holder.current as HTMLElement, {
      source,
      tool,
      theme,
      args: JSON.parse(args) as Arguments,
      onMessage: (direction, message) =>
        setTrace((old) => [...old, { direction, message }].slice(-MESSAGES_KEPT)),
      onModelText: (label, text) => setTold((old) => ({ ...old, [label]: text })),
    });
  }
  useEffect(
    () => void call().catch((failure: unknown) => setError(messageOf(failure))),
    [source, tool, args],
  );
  useEffect(() => {
    document.documentElement.style.colorScheme = theme;
    bridge.current?.setHostContext({ theme, displayMode: "inline" });
  }, [theme]);

  const tools = Object.fromEntries(Object.keys(VIEWS).map((name) => [name, name]));
  return (
    <>
      <div class="toolbar wrapping">
        <Choice label="Source" value={source} options={SOURCES} onChange={setSource} />
        <Choice label="Tool" value={tool} options={tools} onChange={setTool} />
        <input
          class="mono grow"
          aria-label="Arguments"
          value={args}
          onChange={(event) => setArgs(event.currentTarget.value)}
        />
        <Choice label="Width" value={width} options={WIDTHS} onChange={setWidth} />
        <Choice
          label="Theme"
          value={theme}
          options={{ light: "Light", dark: "Dark" }}
          onChange={setTheme}
        />
      </div>
      <main>
        <div style={{ width: `${width}px` }}>
          {error && <Failure error={error} />}
          <div class="holder" ref={holder} />
          <h2>What the model reads</h2>
          {Object.entries(told).map(([label, text]) => (
            <>
              <p class="faint">{label}</p>
              <pre aria-label={label}>{text}</pre>
            </>
          ))}
        </div>
        <section class="grow" aria-label="Messages">
          <h2>Messages</h2>
          {trace.map((entry) => (
            <Message key={entry} {...entry} />
          ))}
        </section>
      </main>
    </>
  );
}

render(<Harness />, document.getElementById("root") as HTMLElement);
