// The tabs of capabilities and rules.
import { useState } from "preact/hooks";
import type { BrokenRules, Capability, Drafts } from "../base/answers";
import { Await, Empty, Filter, Problem } from "../base/controls";
import { useAction, useLoaded, useSettled } from "../base/hooks";
import { useProgram } from "../base/program";
import { Text } from "../base/text";
import { get } from "./api";
import { Copyable, EvidenceList, Section, Techniques } from "./evidence";

const MATCHES_GIVEN = 3;

function Broken({ broken_rules: rules, more_broken_rules: more }: BrokenRules) {
  if (!rules?.length) return null;
  return (
    <Section title="Broken rules" total={rules.length + (more ?? 0)}>
      <ul class="sentences">
        {rules.map(({ path, line, rule, error }) => (
          <li>
            <Text of={`${[path, line].filter(Boolean).join(":")} ${rule ?? ""}: ${error}`} />
          </li>
        ))}
        {more && <li>and {more} more</li>}
      </ul>
    </Section>
  );
}

function Claim({ name, namespace, attack, strong, evidence, matches }: Capability) {
  const program = useProgram();
  const [wantsAll, setWantsAll] = useState(false);
  const all = useLoaded(String(wantsAll), program.edition, async () => {
    if (!wantsAll) return undefined;
    const found = await program.read("capabilities", { filter: name, all: true, limit: 0 });
    return found.capabilities.find((each) => each.name === name)?.evidence;
  });
  return (
    <article class="claim">
      <header>
        <h3>
          <Text of={name} />
        </h3>
        {strong && <span class="tag warning">unusual</span>}
        <Techniques ids={attack} />
        <span class="faint">
          <Text of={`${namespace ?? ""}${matches > 1 ? ` · ${matches} matches` : ""}`} />
        </span>
        {matches > MATCHES_GIVEN && !wantsAll && (
          <button class="link" onClick={() => setWantsAll(true)}>
            Show all
          </button>
        )}
      </header>
      <EvidenceList items={all.value ?? evidence} />
      <Problem of={all.error} />
    </article>
  );
}

export function CapabilitiesTab() {
  const program = useProgram();
  const [typed, setTyped] = useState("");
  const filter = useSettled(typed);
  const loaded = useLoaded(filter, program.edition, () =>
    program.read("capabilities", { filter, limit: 0 }),
  );
  return (
    <>
      <div class="toolbar">
        <Filter label="Filter by name or ATT&CK id" value={typed} onInput={setTyped} />
      </div>
      <Await loaded={loaded} waiting="Matching rules…">
        {(found) => (
          <div class="scroller sheet column">
            <Broken {...found} />
            <div>
              {found.capabilities.map((each) => (
                <Claim key={each.name} {...each} />
              ))}
              {!found.capabilities.length && (
                <Empty title="No capabilities match">
                  More rules come with vitrine update, or with --rules.
                </Empty>
              )}
            </div>
          </div>
        )}
      </Await>
    </>
  );
}

export function RulesTab({ sha256 }: { sha256: string }) {
  const program = useProgram();
  const [drafts, setDrafts] = useState(0);
  const draft = useAction();
  const scan = useLoaded("", 0, () => program.read("yara", { limit: 0 }));
  const kept = useLoaded("", drafts + program.edition, () => get<Drafts>(`files/${sha256}/rules`));
  const makeDraft = () =>
    draft.run(() => program.read("yara", { draft: true }).then(() => setDrafts(drafts + 1)));
  return (
    <div class="scroller sheet column">
      <Broken {...scan.value} />
      <Section title="YARA matches" total={scan.value?.matches?.length}>
        <Await loaded={scan} waiting="Scanning…">
          {({ matches = [], rule_files }) => (
            <>
              {!matches.length && (
                <p class="faint">
                  {rule_files
                    ? "No rule matches."
                    : "There are no rules to scan with. Run vitrine update, or give --rules."}
                </p>
              )}
              {matches.map((match) => (
                <article class="claim">
                  <h3>
                    <Text of={match.rule} />
                  </h3>
                  <EvidenceList items={match.strings} />
                </article>
              ))}
            </>
          )}
        </Await>
      </Section>
      <Section title="Drafted rules" total={kept.value?.rules.length}>
        {kept.value?.rules.map(({ rule }) => (
          <div class="rule">
            <pre tabIndex={0}>
              <Text hasLines of={rule} />
            </pre>
            <Copyable value={rule} label="Copy the rule" />
          </div>
        ))}
        <Problem of={draft.error ?? kept.error} />
        <button disabled={draft.isBusy} onClick={makeDraft}>
          {draft.isBusy ? "Drafting…" : "Draft a rule"}
        </button>
      </Section>
    </div>
  );
}
