// The steps of a triage, as cards that open to their full result.
import { useState } from "preact/hooks";
import { Text } from "../base/text";
import type { Step } from "./triage";

function StepCard({ step }: { step: Step }) {
  const [isOpen, setOpen] = useState(false);
  const [wantsJson, setWantsJson] = useState(false);
  const given = Object.entries(step.arguments ?? {}).filter(([name]) => name !== "binary");
  const json = () => JSON.stringify(step.result ?? step.arguments ?? {}, null, 2);
  return (
    <details class="step" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span class="faint number">{step.step}</span>
        <span class="mono clipped">
          <Text of={step.tool ?? "(no call)"} />
        </span>
        <span class="grow">
          <Text of={step.reason} />
        </span>
        {step.child && (
          <span class="tag clipped">
            <Text of={step.child} />
          </span>
        )}
        {step.by === "model" && <span class="tag">model</span>}
        {step.error && <span class="tag warning">failed</span>}
      </summary>
      {isOpen && (
        <div class="result">
          <div class="row">
            <span class="mono faint grow clipped">
              <Text
                of={given.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(" ")}
              />
            </span>
            {step.text && (
              <button class="link" onClick={() => setWantsJson(!wantsJson)}>
                {wantsJson ? "Show as text" : "Show as JSON"}
              </button>
            )}
          </div>
          <pre tabIndex={0}>
            <Text hasLines of={step.error ?? (step.text && !wantsJson ? step.text : json())} />
          </pre>
        </div>
      )}
    </details>
  );
}

export const Steps = ({ steps }: { steps: Step[] }) => (
  <div class="steps">
    {steps.map((step) => (
      <StepCard key={step.step} step={step} />
    ))}
  </div>
);
