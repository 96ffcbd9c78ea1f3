// A question to a model about the open function, and its answer.
import { useState } from "preact/hooks";
import type { Answers } from "../base/answers";
import { Problem, Waiting } from "../base/controls";
import { useAction } from "../base/hooks";
import { useProgram } from "../base/program";
import { Text } from "../base/text";
import { PlaceRow } from "./Data";
import type { PaneProps } from "./places";

function Answer({ answer, go }: { answer: Answers["ask"]; go: PaneProps["go"] }) {
  const unverified = answer.unverified ?? [];
  return (
    <>
      <p class="prose">
        {answer.answer.split(/\b(?:sub_|(?=0x))((?:0x)?[0-9a-f]{3,16})\b/).map((part, index) => {
          const digits = part.replace("0x", "");
          const text = index % 2 && part === digits ? `sub_${part}` : part;
          return index % 2 && !unverified.includes(text) ? (
            <button class="link mono" onClick={() => go({ pane: "code", target: `0x${digits}` })}>
              {text}
            </button>
          ) : (
            <Text hasLines of={text} />
          );
        })}
      </p>
      {answer.evidence.map(
        (item) =>
          item.addr && (
            <PlaceRow
              place={{ pane: "code", target: item.addr }}
              holder={item.function}
              text={item.text}
              go={go}
            />
          ),
      )}
      <p class="faint">
        <Text of={unverified.length ? `Cited, and not verified: ${unverified.join(", ")}. ` : ""} />
        The addresses are checked. What the model says about them is not.
      </p>
    </>
  );
}

export function Question({ addr, go }: { addr: string | undefined; go: PaneProps["go"] }) {
  const program = useProgram();
  const [typed, setTyped] = useState("");
  const [answer, setAnswer] = useState<Answers["ask"] | "sent">();
  const asking = useAction();
  const canAsk = addr && typed.trim() && !asking.isBusy;
  function ask() {
    if (canAsk)
      asking.run(async () => setAnswer((await program.ask?.(typed.trim(), addr)) ?? "sent"));
  }
  return (
    <div class="drawer question">
      <div class="row">
        <input
          class="grow"
          aria-label="Question"
          placeholder={addr ? "Ask about this function" : "Open a function to ask about it"}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.isComposing && ask()}
        />
        <button class="primary" disabled={!canAsk} onClick={ask}>
          Ask
        </button>
      </div>
      <Problem of={asking.error} />
      {asking.isBusy ? (
        <Waiting>The model is reading…</Waiting>
      ) : answer === "sent" ? (
        <p class="faint">The answer will be in the chat.</p>
      ) : (
        answer && <Answer answer={answer} go={go} />
      )}
    </div>
  );
}
