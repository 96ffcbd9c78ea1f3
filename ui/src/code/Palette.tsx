// Going anywhere by keyboard: to a function, a name, an address, a pane or a search.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLoaded, useSettled } from "../base/hooks";
import { useProgram } from "../base/program";
import { addressOf, Text } from "../base/text";
import type { Pane, Place } from "./places";

const FUNCTIONS_SHOWN = 8;

interface Offer {
  label: string;
  note?: string;
  place: Place;
}

export function Palette(props: {
  pane: Pane;
  panes: Offer[];
  go: (place: Place) => void;
  onClose: () => void;
}) {
  const program = useProgram();
  const [typed, setTyped] = useState("");
  const [chosen, setChosen] = useState(0);
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.focus({ preventScroll: true }), []);
  const wanted = typed.trim();
  const filter = useSettled(wanted);
  const { value, error } = useLoaded(filter, 0, async () =>
    filter ? (await program.read("functions", { filter, limit: FUNCTIONS_SHOWN })).functions : [],
  );
  const pane = ["assembly", "blocks", "graph"].includes(props.pane) ? props.pane : "code";
  const functions = (filter === wanted ? (value ?? []) : [])
    .toSorted((a, b) => Number(a.name !== wanted) - Number(b.name !== wanted))
    .map(({ name, addr }): Offer => ({ label: name, note: addr, place: { pane, target: addr } }));
  const phrase = wanted && ` for ${wanted}`;
  const exactly: Offer = { label: `Go to ${wanted}`, place: { pane, target: wanted } };
  const offers: Offer[] = [
    ...(addressOf(wanted) === null ? functions : []),
    ...(wanted ? [exactly] : []),
    ...props.panes.filter(({ label }) => label.toLowerCase().includes(wanted.toLowerCase())),
    {
      label: `Search strings and names${phrase}`,
      place: { pane: "search", target: `:${wanted}` },
    },
    { label: `Search the code${phrase}`, place: { pane: "search", target: `code:${wanted}` } },
  ];
  function take(offer: Offer | undefined) {
    props.onClose();
    if (offer) props.go(offer.place);
  }
  // Enter may come before the names that it is meant to choose from.
  const [isEntered, setEntered] = useState(false);
  const isListed = filter === wanted && (value ?? error) !== undefined;
  useLayoutEffect(() => {
    if (isEntered && isListed) take(offers[chosen]);
  }, [isEntered, isListed]);
  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: offers.length - 1 }[event.key];
    if (step) setChosen((chosen + step) % offers.length);
    else if (event.key === "Enter") setEntered(true);
    else if (event.key === "Escape") take(undefined);
    else return;
    event.preventDefault();
  }
  return (
    <div class="veil" onClick={(event) => event.target === event.currentTarget && props.onClose()}>
      <div class="palette" role="dialog" aria-label="Go anywhere">
        <input
          ref={input}
          class="mono"
          role="combobox"
          aria-label="Name, address or text"
          aria-expanded
          aria-controls="offers"
          aria-activedescendant={`offer-${chosen}`}
          placeholder="Name, address or text"
          spellcheck={false}
          onInput={(event) => {
            setTyped(event.currentTarget.value);
            setChosen(0);
          }}
          onKeyDown={onKeyDown}
        />
        <div id="offers" role="listbox">
          {offers.map((offer, index) => (
            <div
              key={`${offer.label} ${offer.note}`}
              id={`offer-${index}`}
              class="item"
              role="option"
              aria-selected={index === chosen}
              onClick={() => take(offer)}
            >
              <span class="clipped">
                <Text of={offer.label} />
              </span>
              <span class="faint">{offer.note}</span>
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
