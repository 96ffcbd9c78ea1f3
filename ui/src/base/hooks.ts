import type { RefObject } from "preact";
import { useCallback, useEffect, useLayoutEffect, useState } from "preact/hooks";

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

export interface Loaded<Value> {
  value?: Value;
  error?: string;
  retry: () => void;
}

/** Loads a value for each `key`. For a new `edition`, the old value stays until a new one comes,
 * so a server that is away for a moment costs no draft. */
export function useLoaded<Value>(
  key: string,
  edition: number,
  load: () => Promise<Value>,
): Loaded<Value> {
  const [state, setState] = useState<{ key: string; value?: Value; error?: string }>();
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    let isWanted = true;
    load().then(
      (value) => isWanted && setState({ key, value }),
      (error: unknown) =>
        isWanted &&
        setState((old) =>
          old?.key === key && old.value !== undefined ? old : { key, error: messageOf(error) },
        ),
    );
    return () => (isWanted = false);
  }, [key, edition, attempt]);
  const retry = () => {
    setState(undefined);
    setAttempt(attempt + 1);
  };
  return { ...(state?.key === key ? state : {}), retry };
}

/** Something that the user sets off, with what has become of it. */
export function useAction() {
  const [state, setState] = useState<{ isBusy?: boolean; error?: string }>({});
  function run(action: () => Promise<unknown>) {
    setState({ isBusy: true });
    action().then(
      () => setState({}),
      (error: unknown) => setState({ error: messageOf(error) }),
    );
  }
  return { ...state, run, clear: () => setState({}) };
}

/** The value, once it has stopped changing. */
export function useSettled<Value>(value: Value): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), 150);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

export function useSize(element: RefObject<HTMLElement>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return;
    const measure = () => setSize({ width: target.clientWidth, height: target.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(target);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}

/** A count that rises when asked to, and when the user comes back from elsewhere, where they or
 * their assistant may have changed a name. */
export function useEdition(): [number, () => void] {
  const [edition, setEdition] = useState(0);
  const advance = useCallback(() => setEdition((old) => old + 1), []);
  useEffect(() => {
    addEventListener("focus", advance);
    return () => removeEventListener("focus", advance);
  }, []);
  return [edition, advance];
}
