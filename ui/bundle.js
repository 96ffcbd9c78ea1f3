// Makes one page of an entry point, with its script and style inside it.
import { createHash } from "node:crypto";
import { fileURLToPath, URL } from "node:url";
import { build } from "esbuild";

const hashOf = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

async function bundle(entry) {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL(entry, import.meta.url))],
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    outdir: "unwritten",
    write: false,
    logLevel: "warning",
  });
  const output = (ending) => outputFiles.find((file) => file.path.endsWith(ending)).text;
  const [script, style] = [output(".js"), output(".css")];
  // esbuild escapes closing tags, but not this, which also changes how HTML reads a script.
  if (script.includes("<!--")) throw new Error(`${entry} has "<!--", so it cannot be inlined`);
  const policy =
    `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}; ` +
    "base-uri 'none'; form-action 'none'";
  return { script, style, policy };
}

function page({ script, style }, head) {
  return (
    '<head><meta charset="utf-8">' +
    '<meta name="viewport" content="width=device-width, initial-scale=1">' +
    `${head}<style>${style}</style></head>` +
    `<body><div id="root"></div><script type="module">${script}</script></body></html>`
  );
}

/** Without its first tag, which says which view it is. */
export async function viewPage() {
  const parts = await bundle("src/view/main.tsx");
  const policy = `<meta http-equiv="Content-Security-Policy" content="${parts.policy}">`;
  return page(parts, `${policy}<title>vitrine</title>`);
}

/** A whole page, and the policy for its header. */
export async function wholePage(entry, title) {
  const parts = await bundle(entry);
  const head = `<title>${title}</title><link rel="icon" href="data:,">`;
  return {
    html: `<!doctype html><html lang="en">${page(parts, head)}`,
    policy:
      `${parts.policy}; connect-src 'self'; img-src data:; frame-ancestors 'none'; ` +
      "require-trusted-types-for 'script'",
  };
}
