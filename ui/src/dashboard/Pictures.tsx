// The file's entropy and its bytes, with its sections marked on both.
import { useState } from "preact/hooks";
import type { Answers } from "../base/answers";
import { Await } from "../base/controls";
import { useLoaded } from "../base/hooks";
import { useProgram } from "../base/program";
import { byteSize, hex, Text, visible } from "../base/text";
import { Section } from "./evidence";
import { linkTo } from "./routes";

type Picture = Answers["picture"];

const WIDTH = 512;
const COLOURS = 6;
const LABEL_HEIGHT = 15;
const [SHORTEST, TALLEST] = [180, 420];

function spansOf({ sections = [], size }: Picture) {
  return sections.map((section, index) => ({
    name: section.name ?? "",
    start: Number(section.file_offset) / size,
    share: section.size / size,
    colour: `colour-${index % COLOURS}`,
  }));
}

const percent = (share: number) => `${100 * share}%`;

function nameAt({ sections = [] }: Picture, offset: number) {
  return sections.find(
    (each) => offset >= Number(each.file_offset) && offset < Number(each.file_offset) + each.size,
  )?.name;
}

const KINDS: Record<string, string> = {
  code: "code",
  data: "known data",
  children: "carried files",
  padding: "padding",
  unexplained: "unexplained",
};

function Entropy({ picture }: { picture: Picture }) {
  const program = useProgram();
  const parts =
    useLoaded("", 0, () => program.read("evidence", { parts: true })).value?.parts ?? [];
  const kindAt = (offset: number) =>
    KINDS[parts.findLast((part) => Number(part.file_offset) <= offset)?.kind ?? ""];
  const { entropy, entropy_window: step } = picture;
  const [index, setIndex] = useState<number>();
  const outline = entropy.map((bits, at) => `V${8 - bits}H${at + 1}`).join("");
  return (
    <Section title="Entropy">
      <div class="plot">
        <svg
          role="img"
          aria-label={`Entropy along the file, at most ${Math.max(...entropy)} bits a byte`}
          viewBox={`0 0 ${entropy.length} 8`}
          preserveAspectRatio="none"
          onPointerMove={({ clientX, currentTarget }) => {
            const { left, width } = currentTarget.getBoundingClientRect();
            setIndex(
              Math.max(
                0,
                Math.min(
                  Math.floor(((clientX - left) / width) * entropy.length),
                  entropy.length - 1,
                ),
              ),
            );
          }}
          onPointerLeave={() => setIndex(undefined)}
        >
          {parts.map((part) => (
            <rect
              class={`part-${part.kind}`}
              x={(Number(part.file_offset) / picture.size) * entropy.length}
              width={(part.size / picture.size) * entropy.length}
              height={8}
            />
          ))}
          <path class="grid" d={[0, 2, 4, 6].map((y) => `M0 ${y}H${entropy.length}`).join("")} />
          <path class="area" d={`M0 8${outline}V8`} />
          {index !== undefined && <path class="cursor" d={`M${index + 0.5} 0V8`} />}
        </svg>
        <div class="scale faint">
          <span>8</span>
          <span>4</span>
          <span>0</span>
        </div>
        <div class="strip">
          {spansOf(picture).map((span) => (
            <span
              class={span.colour}
              title={visible(span.name)}
              style={{ left: percent(span.start), width: percent(span.share) }}
            />
          ))}
        </div>
      </div>
      <p class="legend faint key">
        {Object.entries(KINDS).map(
          ([kind, label]) =>
            parts.some((part) => part.kind === kind) && <span class={`part-${kind}`}>{label}</span>,
        )}
      </p>
      <p class="legend faint clipped">
        {index === undefined ? (
          `Bits a byte, for each ${byteSize(step)}. Above 7 suggests compression or encryption.`
        ) : (
          <Text
            of={`${entropy[index]} bits at ${hex(index * step)} ${[nameAt(picture, index * step), kindAt(index * step)].filter(Boolean).join(", ")}`}
          />
        )}
      </p>
    </Section>
  );
}

function Bytes({ picture }: { picture: Picture }) {
  const height = Math.min(Math.max(picture.height, SHORTEST), TALLEST);
  const spans = spansOf(picture);
  // The largest sections get their labels first, and the rest where there is room.
  const labelled = new Map<object, number>();
  for (const span of spans.toSorted((a, b) => b.share - a.share)) {
    const y = Math.min(
      span.start * height + Math.min((span.share * height - LABEL_HEIGHT) / 2, 0),
      height - LABEL_HEIGHT,
    );
    if ([...labelled.values()].every((other) => Math.abs(other - y) >= LABEL_HEIGHT))
      labelled.set(span, y);
  }
  function open({ offsetX, offsetY, currentTarget }: MouseEvent) {
    const column = Math.floor((offsetX / (currentTarget as HTMLElement).clientWidth) * WIDTH);
    const offset = Math.floor((offsetY / height) * picture.height) * picture.row_stride + column;
    location.hash = linkTo("data", `file:${hex(Math.max(0, Math.min(offset, picture.size - 1)))}`);
  }
  return (
    <Section title="Bytes">
      <div class="bytes-picture" style={{ height: `${height}px` }}>
        <img
          src={`data:image/png;base64,${picture.png}`}
          alt="The file's bytes in grey"
          onClick={open}
        />
        <div class="marks">
          {spans.map((span) => (
            <>
              <span
                class={`mark ${span.colour}`}
                title={visible(span.name)}
                style={{ top: percent(span.start), height: percent(span.share) }}
              />
              {labelled.has(span) && (
                <span class="label clipped" style={{ top: `${labelled.get(span)}px` }}>
                  <Text of={span.name} />
                </span>
              )}
            </>
          ))}
        </div>
      </div>
      <p class="legend faint">
        {picture.row_stride > WIDTH
          ? `A row has the first ${WIDTH} bytes of each ${byteSize(picture.row_stride)}`
          : `A row has ${WIDTH} bytes`}
        ; 0 is black. Click to read them.
      </p>
    </Section>
  );
}

export function Pictures() {
  const program = useProgram();
  const loaded = useLoaded("", 0, () => program.read("picture", { plain: true }));
  return (
    <Await loaded={loaded} waiting="Drawing…">
      {(picture) => (
        <>
          <Entropy picture={picture} />
          <Bytes picture={picture} />
        </>
      )}
    </Await>
  );
}
