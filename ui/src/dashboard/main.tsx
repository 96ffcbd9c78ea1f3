// The dashboard: signing in, the theme, and which page is shown.
import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Status } from "../base/answers";
import "../base/base.css";
import { Await, Icon, IconButton } from "../base/controls";
import { useLoaded } from "../base/hooks";
import { get, SIGNED_OUT, signIn } from "./api";
import { FilePage } from "./FilePage";
import { Home } from "./Home";
import { useRoute } from "./routes";
import { Uploads, useUploads } from "./Uploads";
import "./dashboard.css";

const THEME = "vitrine-theme";
const page = document.documentElement.style;

function switchTheme() {
  const isDark = page.colorScheme
    ? page.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem(THEME, (page.colorScheme = isDark ? "light" : "dark"));
}

/** Takes the key out of the address bar, if it is there. */
function takeKeyFromLink(): boolean {
  const key = /^#key=(.+)$/.exec(location.hash)?.[1];
  if (!key) return false;
  signIn(key);
  history.replaceState(null, "", "#/");
  return true;
}

function SignIn({ onKey, hasTried }: { onKey: () => void; hasTried: boolean }) {
  const [key, setKey] = useState("");
  const submit = (event: Event) => {
    event.preventDefault();
    signIn(key.replace(/.*#key=/, ""));
    onKey();
  };
  return (
    <form class="state" onSubmit={submit}>
      <strong>Sign in</strong>
      <p>
        Open the link that <code>vitrine serve</code> printed when it last started, or give its
        token.
      </p>
      <div class="row">
        <input
          type="password"
          aria-label="Token"
          value={key}
          onInput={(event) => setKey(event.currentTarget.value)}
        />
        <button class="primary">Sign in</button>
      </div>
      {hasTried && (
        <span class="error" role="alert">
          That is not this server's token.
        </span>
      )}
    </form>
  );
}

function Dashboard() {
  const route = useRoute();
  const [tries, setTries] = useState(0);
  const [refusedTry, setRefusedTry] = useState<number>();
  const status = useLoaded(String(tries), 0, () => get<Status>("status"));
  const uploads = useUploads(status.value);
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    addEventListener(SIGNED_OUT, () => setRefusedTry(tries), { signal });
    addEventListener("hashchange", () => takeKeyFromLink() && setTries(tries + 1), { signal });
    return () => leaving.abort();
  }, [tries]);
  return (
    <>
      <header class="top">
        <a class="brand" href="#/">
          <Icon name="case" />
          vitrine
        </a>
        {route.sha256 && <a href="#/">All files</a>}
        <span class="grow" />
        {status.value?.read_only && (
          <span class="tag" title="To make changes, start vitrine with --allow-write">
            read-only
          </span>
        )}
        <IconButton icon="theme" label="Light or dark" onClick={switchTheme} />
      </header>
      <main class="pane">
        {refusedTry === tries ? (
          <SignIn onKey={() => setTries(tries + 1)} hasTried={tries > 0 && !status.value} />
        ) : (
          <Await loaded={status} waiting="Connecting…">
            {(value) =>
              route.sha256 ? (
                <FilePage key={route.sha256} sha256={route.sha256} route={route} status={value} />
              ) : (
                <Home status={value} take={uploads.take} />
              )
            }
          </Await>
        )}
      </main>
      <Uploads {...uploads} />
    </>
  );
}

// A browser would otherwise open a dropped sample itself.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
page.colorScheme = localStorage.getItem(THEME) ?? "";
takeKeyFromLink();
render(<Dashboard />, document.getElementById("root") as HTMLElement);
