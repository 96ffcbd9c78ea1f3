// What the model is told of the user's doings. It reads this outside any fence, so it holds only
// our words, checked addresses and ids, and the user's question: never a name from the sample.
import type { Edit } from "../base/program";
import { addressOf, hex } from "../base/text";

const EDITS_TOLD = 20;

function at(addr: string | undefined): string {
  const address = addressOf(addr);
  return address === null ? "" : ` at ${hex(address)}`;
}

function describe(edit: Edit): string {
  if (edit.action === "comment")
    return `${edit.remove ? "removed the comment" : "commented"}${at(edit.target)}`;
  if (edit.action === "undo") return "undid the last edit";
  if (edit.action !== "rename") return `changed a type${at(edit.target)}`;
  const id = /^[a-z][0-9a-f_]{1,24}$/.test(edit.variable ?? "") ? ` ${edit.variable}` : "";
  const subject = edit.variable ? `the variable${id} of the function` : "what is";
  // The field starts out with the sample's own name, so even a new name may hold its words.
  return `${edit.remove ? "reset the name of" : "renamed"} ${subject}${at(edit.target)}`;
}

/** Each update replaces the last, so each repeats the edits. */
export class News {
  private shown = "";
  private edits: string[] = [];

  constructor(
    private sha256: string | undefined,
    private send: (text: string) => void,
  ) {}

  show(what: string, addr?: string) {
    const shown = `${what}${at(addr)}`;
    const [isFirst, isSame] = [!this.shown, shown === this.shown];
    this.shown = shown;
    // The model knows what its own call showed.
    if (!isFirst && !isSame) this.tell();
  }

  edit(edit: Edit) {
    this.edits = [...this.edits, describe(edit)].slice(-EDITS_TOLD);
    this.tell();
  }

  question(typed: string, addr: string): string {
    return `About the function${at(addr)}${this.binary}: ${typed}`;
  }

  private get binary() {
    return this.sha256 ? ` of the binary ${this.sha256.slice(0, 12)}` : "";
  }

  private tell() {
    const edits = this.edits.map((edit) => `The user ${edit}.`);
    if (edits.length) edits.push("These edits are stored; decompile again to see them.");
    this.send(
      [`In vitrine's view${this.binary}, the user is looking at ${this.shown}.`, ...edits].join(
        "\n",
      ),
    );
  }
}
