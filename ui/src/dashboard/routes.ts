// The place in the dashboard is its URL's fragment: #/SHA256/TAB, or #/SHA256/PANE/TARGET?MORE.
import { useEffect, useState } from "preact/hooks";
import type { Located } from "../base/answers";
import type { Place } from "../code/places";

export interface Route extends Omit<Place, "pane"> {
  sha256?: string;
  tab: string;
}

function readRoute(): Route {
  const [, sha256, tab = "report", target, query] =
    /^#\/([0-9a-f]{64})(?:\/(\w+)(?:\/([^?]+))?(?:\?(.*))?)?$/.exec(location.hash) ?? [];
  const more = new URLSearchParams(query);
  try {
    return {
      sha256,
      tab,
      target: target && decodeURIComponent(target),
      line: more.has("line") ? Number(more.get("line")) - 1 : undefined,
      uses: more.get("uses") ?? undefined,
      near: more.has("near"),
    };
  } catch {
    return { sha256, tab };
  }
}

/** Each entry of the history gets a mark of its own, which Back and Forward find again. */
function readVisit() {
  if (typeof history.state !== "string") history.replaceState(String(Math.random()), "");
  return { ...readRoute(), visit: history.state as string };
}

export function useRoute(): Route & { visit: string } {
  const [route, setRoute] = useState(readVisit);
  useEffect(() => {
    const follow = () => setRoute(readVisit());
    addEventListener("popstate", follow);
    follow();
    return () => removeEventListener("popstate", follow);
  }, []);
  return route;
}

/** It moves even if the link is that of the current place. */
export function goTo(link: string) {
  history.pushState(null, "", link);
  dispatchEvent(new Event("popstate"));
}

export const linkTo = (tab: string, target?: string, sha256 = readRoute().sha256): string =>
  `#/${sha256}/${tab}${target ? `/${encodeURIComponent(target)}` : ""}`;

export function linkToPlace({ pane, target, line, uses, near }: Place): string {
  const more = [
    line !== undefined && `line=${line + 1}`,
    uses && `uses=${encodeURIComponent(uses)}`,
    near && "near",
  ].filter(Boolean);
  return linkTo(pane, target) + (more.length ? `?${more.join("&")}` : "");
}

export const linkToEvidence = (item: Located, sha256?: string): string =>
  item.addr
    ? linkTo("code", item.addr, sha256)
    : linkTo("data", `file:${item.file_offset}`, sha256);
