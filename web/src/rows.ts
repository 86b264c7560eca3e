import { colourOf, div, span, type Child } from "./dom";
import type { Row } from "./model";

export const rowHeight = 22;

export const labelWidth = 76;

const gutter = 18;
const widestStep = 12;
const narrowestStep = 5;

/** What the last column keeps for its text, and what indentation leaves of it. */
const lastLaneWidth = 520;
const leastTextWidth = 300;

/** A row has only one context's text, so columns may overlap, and many fit in a narrow window. */
export function laneStart(lane: number, count: number, width: number): number {
  const room = width - gutter;
  const forLabels = Math.min(labelWidth * (count - 1), room * 0.4);
  const last = Math.min(Math.max(room - lastLaneWidth, forLabels), (room * (count - 1)) / count);
  return Math.round(gutter + (count === 1 ? 0 : (last * lane) / (count - 1)));
}

function contents(row: Row): Child[] {
  switch (row.kind) {
    case "call":
      return [
        span("twisty", row.folded ? "▸" : "▾"),
        span("name", row.text),
        row.inlined && span("remark", "inlined"),
      ];
    case "point":
      return [
        ...row.tags.map((tag) => span(tag === "picked" ? "tag picked" : "tag", tag)),
        span(`verb ${row.tone}`, row.verb),
        span("field", row.text),
        row.value !== "" && span("value", row.value),
        row.faulty && span("tag fault", "failed here"),
        row.difference === "only-here" && span("tag differs", "only here"),
        row.locks !== "" && span("remark", row.locks),
      ];
    default:
      return [span("event", row.text), row.value !== "" && span("remark", row.value.replace("->", "→"))];
  }
}

export interface Geometry {
  /** The context of each lane. */
  contexts: number[];
  width: number;
  deepest: number;
}

export function drawRow(row: Row, { contexts, width, deepest }: Geometry): HTMLElement {
  const start = laneStart(row.lane, contexts.length, width);
  const room = width - laneStart(contexts.length - 1, contexts.length, width) - leastTextWidth;
  const step = Math.max(Math.min(Math.floor(room / deepest) || 0, widestStep), narrowestStep);
  const indent = Math.min(row.depth * step, Math.max(width - start - leastTextWidth / 2, 0));

  const rails = row.standings.flatMap((standing, lane) => {
    const rail = span(`rail ${standing} ${colourOf(contexts[lane] ?? 0)}`);
    rail.style.left = `${laneStart(lane, contexts.length, width)}px`;
    return standing === "absent" ? [] : [rail];
  });

  const guides = span("guides");
  guides.style.marginLeft = `${start + 8}px`;
  guides.style.backgroundSize = `${step}px`;
  guides.style.width = `${indent}px`;

  const location = row.kind === "call" ? "" : row.location;
  const made = div(`row ${row.kind} ${colourOf(row.context)}`, ...rails, guides,
    span("words", ...contents(row)), span("location", location));

  for (const flag of ["inlined", "communicates", "conflicts"] as const) {
    made.classList.toggle(flag, row[flag]);
  }
  made.classList.toggle("other-value", row.difference === "value");
  made.title = [row.verb, row.text, row.value, row.locks, row.location].filter(Boolean).join("  ");
  made.setAttribute("role", "treeitem");
  made.setAttribute("aria-level", String(row.depth + 1));
  if (row.kind === "call") {
    made.setAttribute("aria-expanded", String(!row.folded));
  }
  return made;
}

export function overlap(one: Row, other: Row): boolean {
  const [first, second] = [BigInt(one.address), BigInt(other.address)];
  return one.size > 0 && other.size > 0 &&
    first < second + BigInt(other.size) && second < first + BigInt(one.size);
}
