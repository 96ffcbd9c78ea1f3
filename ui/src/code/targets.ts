import { useRef } from "preact/hooks";
import { type Loaded, useLoaded } from "../base/hooks";
import { useProgram } from "../base/program";
import { addressOf } from "../base/text";

/** Loads what is at a target, and again after each edit. A name is only looked up the first time,
 * since the edit may have changed it. Other `options` start afresh, and a rise of `more` does not. */
export function useTarget<Value extends { addr?: string }>(
  target: string,
  load: (target: string, first?: Value) => Promise<Value>,
  options = "",
  more = 0,
): Loaded<Value> {
  const first = useRef<Value>();
  return useLoaded(options, useProgram().edition + more, async () => {
    const settled = addressOf(target) === null ? (first.current?.addr ?? target) : target;
    const value = await load(settled, first.current);
    first.current ??= value;
    return value;
  });
}
