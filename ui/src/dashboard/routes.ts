// The place in the dashboard is its URL's fragment: #/SHA256/TAB, or #/SHA256/PANE/TARGET.
import { useEffect, useState } from "preact/hooks";
import type { Located } from "../base/answers";
import type { Place } from "../code/places";

export interface Route {
  sha256?: string;
  tab: string;
  target?: string;
}

function readRoute(): Route {
  const [, sha256, tab = "report", target] =
    /^#\/([0-9a-f]{64})(?:\/(\w+)(?:\/(.+))?)?$/.exec(location.hash) ?? [];
  try {
    return { sha256, tab, target: target && decodeURIComponent(target) };
  } catch {
    return { sha256, tab };
  }
}

export function useRoute(): Route {
  const [route, setRoute] = useState(readRoute);
  useEffect(() => {
    const follow = () => setRoute(readRoute());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

export const linkTo = (tab: string, target?: string, sha256 = readRoute().sha256): string =>
  `#/${sha256}/${tab}${target ? `/${encodeURIComponent(target)}` : ""}`;

export const linkToPlace = (place: Place): string => linkTo(place.pane, place.target);

export const linkToEvidence = (item: Located, sha256?: string): string =>
  item.addr
    ? linkTo("code", item.addr, sha256)
    : linkTo("data", `file:${item.file_offset}`, sha256);
