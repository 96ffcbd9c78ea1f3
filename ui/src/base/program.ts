// The binary that a page shows. A view reaches it through its host, and the dashboard by HTTP.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Answers } from "./answers";

export type Arguments = Record<string, unknown>;

export interface Edit {
  action: "rename" | "comment" | "prototype" | "type" | "declare" | "undo";
  target?: string;
  variable?: string;
  name?: string;
  text?: string;
  remove?: boolean;
}

export interface Program {
  read<Tool extends keyof Answers>(tool: Tool, args: Arguments): Promise<Answers[Tool]>;
  edit(edit: Edit): Promise<Answers["annotate"]>;
  /** Asks a model about the function at an address. A host's own model answers in its chat. */
  ask?(question: string, addr: string): Promise<Answers["ask"] | undefined>;
  isReadOnly: boolean;
  /** Rises whenever the annotations may have changed, so that what is shown is read again. */
  edition: number;
  /** Hears what the user is looking at. `what` is our own words. */
  onShown?(what: string, addr?: string): void;
}

export const ProgramContext = createContext<Program | null>(null);

export function useProgram(): Program {
  const program = useContext(ProgramContext);
  if (!program) throw new Error("this component needs a ProgramContext");
  return program;
}
