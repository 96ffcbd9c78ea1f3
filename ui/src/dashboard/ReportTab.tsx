// The verdict and its evidence; and, until there is one, the steps as they come.
import { useEffect, useState } from "preact/hooks";
import type { Behavior, Report } from "../base/answers";
import { Failure, Waiting } from "../base/controls";
import { Text } from "../base/text";
import { ChildPlace, Family, Summary } from "./contents";
import { Copyable, EvidenceList, PlaceLink, Section, Techniques } from "./evidence";
import { Pictures } from "./Pictures";
import { linkTo } from "./routes";
import { Steps } from "./Steps";
import type { Triage } from "./triage";

function Sentences({ title, items }: { title: string; items?: string[] }) {
  if (!items?.length) return null;
  return (
    <Section title={title} total={items.length}>
      <ul class="sentences">
        {items.map((item) => (
          <li>
            <Text of={item} />
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Claim({ behavior, names }: { behavior: Behavior; names?: Record<string, string> }) {
  return (
    <article class="claim">
      <header>
        <h3>
          <Text of={behavior.description} />
        </h3>
        {behavior.strong && <span class="tag warning">unusual</span>}
        {behavior.weight === "telling" && <span class="tag">telling</span>}
        {behavior.by_model && <span class="tag">model</span>}
        <Techniques ids={behavior.attack} names={names} />
      </header>
      <EvidenceList items={behavior.evidence} />
      {behavior.more_evidence && <p class="faint">and {behavior.more_evidence} more</p>}
      {behavior.unverified && (
        <p class="faint">
          Cited, and not verified: <Text of={behavior.unverified.join(", ")} />
        </p>
      )}
    </article>
  );
}

function Conclusion({ report, names }: { report: Report; names?: Record<string, string> }) {
  const { disagreement, children = [] } = report;
  const problems = [...report.limitations, ...children.map((child) => child.error)];
  const behaviors = report.behaviors.toSorted((a, b) => Number(!a.strong) - Number(!b.strong));
  return (
    <>
      <div class="conclusion" data-verdict={report.verdict}>
        <div class="row">
          <strong>{report.verdict}</strong>
          <span class="faint">confidence {report.confidence.toFixed(2)}</span>
        </div>
        <p>
          <Summary report={report} />
        </p>
        {problems.some((problem) => problem?.includes("password")) && (
          <p>
            <a href={linkTo("contents")}>Give a password</a>
          </p>
        )}
        {report.model_failure && (
          <p>
            <Text of={report.model_failure} />
          </p>
        )}
        {report.findings
          ?.filter((finding) => finding.by === "user")
          .map((finding) => (
            <p>
              <Text of={`Finding: ${finding.summary}`} /> <PlaceLink of={finding} />
            </p>
          ))}
        {disagreement && (
          <p class="faint">
            <Text
              of={`The model said ${disagreement.verdict}, which was not taken: ${disagreement.reason}`}
            />
          </p>
        )}
        {report.coverage && (
          <p class="faint">
            <Text of={`Coverage: ${report.coverage.summary}`} />
          </p>
        )}
      </div>
      <Family report={report} />
      <Section title="Behaviours" total={behaviors.length}>
        {!behaviors.length && <p class="faint">None were found.</p>}
        {behaviors.map((behavior) => (
          <Claim behavior={behavior} names={names} />
        ))}
      </Section>
      <Section title="Indicators" total={report.indicators.length}>
        {!report.indicators.length && <p class="faint">None were found.</p>}
        {report.indicators.map((indicator) => (
          <div class="indicator">
            <span class="faint clipped">
              <Text of={indicator.type} />
            </span>
            <span>
              <Copyable value={indicator.value} />
              {indicator.how && (
                <span class="tag">
                  <Text of={`hidden: ${indicator.how}`} />
                </span>
              )}
              {!indicator.grounded && (
                <span
                  class="tag warning"
                  title="The model gave it, and no tool found it in the file"
                >
                  ungrounded
                </span>
              )}
            </span>
            {indicator.child ? (
              <ChildPlace of={indicator.child} report={report} />
            ) : (
              <PlaceLink of={indicator} />
            )}
          </div>
        ))}
      </Section>
      <Sentences title="Rules, scores and feeds" items={report.opinions} />
      <Sentences
        title="Claims of the model without evidence"
        items={report.unsupported?.map((claim) => claim.description)}
      />
      <Sentences title="Not verified in the summary" items={report.investigator?.unverified} />
      <Sentences title="Anomalies" items={report.anomalies} />
      <Sentences title="Limitations" items={report.limitations} />
    </>
  );
}

function Facts({ report }: { report: Report }) {
  const hashes = {
    "SHA-256": report.sha256,
    "SHA-1": report.sha1,
    MD5: report.md5,
    Imphash: report.imphash,
  };
  const facts = {
    Traits: report.traits?.join(", "),
    Signer: report.signer && `${report.signer} (not verified)`,
    Report: `${new Date(report.created).toLocaleString()}, by ${report.made_by}`,
  };
  return (
    <Section title="File">
      <dl class="facts">
        {Object.entries({ ...hashes, ...facts }).map(
          ([label, value]) =>
            value && (
              <>
                <dt class="faint">{label}</dt>
                <dd>{label in hashes ? <Copyable value={value} /> : <Text of={value} />}</dd>
              </>
            ),
        )}
      </dl>
    </Section>
  );
}

/** A model may think for minutes, so this says what is awaited, and for how long. */
function Silence({ model }: { model: string | undefined }) {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const start = Date.now();
    const timer = setInterval(() => setSeconds(Math.round((Date.now() - start) / 1000)), 1000);
    return () => clearInterval(timer);
  }, []);
  if (seconds < 3) return <>Investigating…</>;
  const time = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  return (
    <span>
      Nothing new for {time}.
      {model && ` If the model ${model} does not answer, Cancel gives the offline report.`}
    </span>
  );
}

export function ReportTab({ triage, model }: { triage: Triage; model?: string }) {
  const { file, steps, isRunning, error } = triage;
  const report = isRunning ? undefined : file?.report;
  return (
    <div class="scroller">
      <div class="report">
        <div class="column">
          {error !== undefined && <Failure error={error} retry={triage.restart} />}
          {report && <Conclusion report={report} names={file?.techniques} />}
          {(isRunning || steps.length > 0) && (
            <Section title="Steps" total={steps.length}>
              <Steps steps={steps} />
              {isRunning && (
                <Waiting>
                  {triage.isDisconnected ? (
                    "The connection dropped. Reconnecting…"
                  ) : (
                    <Silence key={steps.length} model={model} />
                  )}
                  <button onClick={triage.cancel}>Cancel</button>
                </Waiting>
              )}
            </Section>
          )}
        </div>
        {report && (
          <div class="column">
            <Pictures />
            <Facts report={report} />
          </div>
        )}
      </div>
    </div>
  );
}
