// What people and models have recorded about a file, and a form for more.
import { Await, Empty, Problem } from "../base/controls";
import { useAction, useEdition, useLoaded } from "../base/hooks";
import { useProgram } from "../base/program";
import { Text } from "../base/text";
import { EvidenceList, Techniques } from "./evidence";

function Form({ onRecorded }: { onRecorded: () => void }) {
  const program = useProgram();
  const { run, error, isBusy } = useAction();
  function submit(event: SubmitEvent) {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    const given = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
    run(async () => {
      await program.read("findings", given);
      form.reset();
      onRecorded();
    });
  }
  return (
    <form class="toolbar wrapping finding" onSubmit={submit}>
      <input name="summary" aria-label="Finding" placeholder="What you found" required />
      <input
        name="target"
        aria-label="Place"
        placeholder="Function or address"
        spellcheck={false}
      />
      <input name="attack" aria-label="ATT&CK id" placeholder="ATT&CK id" spellcheck={false} />
      <select name="confidence" aria-label="Confidence">
        <option value="high">High confidence</option>
        <option value="medium">Medium confidence</option>
        <option value="low">Low confidence</option>
      </select>
      <button class="primary" disabled={isBusy}>
        Record
      </button>
      <Problem of={error} />
    </form>
  );
}

export function FindingsTab() {
  const program = useProgram();
  const [recorded, advance] = useEdition();
  const loaded = useLoaded("", program.edition + recorded, () =>
    program.read("findings", { limit: 0 }),
  );
  return (
    <>
      <Form onRecorded={advance} />
      <Await loaded={loaded} waiting="Reading…">
        {({ findings }) =>
          findings.length ? (
            <div class="scroller sheet">
              {findings.map((finding) => (
                <article class="claim">
                  <header>
                    <h3>
                      <Text of={finding.summary} />
                    </h3>
                    {finding.attack && (
                      <Techniques
                        ids={[finding.attack]}
                        names={{ [finding.attack]: finding.technique ?? "" }}
                      />
                    )}
                  </header>
                  <EvidenceList
                    items={[
                      {
                        ...finding,
                        text: `confidence ${finding.confidence}, by the ${finding.by}, ${new Date(finding.time).toLocaleString()}`,
                      },
                    ]}
                  />
                </article>
              ))}
            </div>
          ) : (
            <Empty title="No findings yet">
              What you record above, and what your assistant records, goes into the report.
            </Empty>
          )
        }
      </Await>
    </>
  );
}
