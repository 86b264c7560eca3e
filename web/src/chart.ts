import { colourOf, element, shape } from "./dom";

export interface Line {
  name: string;
  /** Each is a time in seconds and a value. */
  points: [number, number][];
}

export interface Moment {
  seconds: number;
  name: string;
}

const width = 560;
const height = 200;
const margin = { left: 52, right: 16, top: 12, bottom: 24 };
const timeSteps = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400];

export function duration(seconds: number): string {
  if (seconds < 120) {
    return `${Math.round(seconds)} s`;
  }
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Number((seconds / 3600).toFixed(1))} h`;
}

/** 1, 2 or 5 times a power of ten, of which at most four make up `most`. */
function roundStep(most: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(most / 4, 1)));
  return power * ([1, 2, 5].find((factor) => factor * power * 4 >= most) ?? 10);
}

function multiples(step: number, most: number): number[] {
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, index) => index * step);
}

/** Values over time, with a mark at each moment. */
export function chart(title: string, lines: Line[], moments: Moment[]): HTMLElement {
  const points = lines.flatMap((line) => line.points);
  const longest = points.reduce((most, [seconds]) => Math.max(most, seconds), 1);
  const largest = points.reduce((most, [, value]) => Math.max(most, value), 1);
  const valueStep = roundStep(largest);
  const top = Math.ceil(largest / valueStep) * valueStep;
  const timeStep = timeSteps.find((step) => step * 6 >= longest) ?? 86400 * roundStep(longest / 86400);

  const x = (seconds: number): number => margin.left + (seconds / longest) * (width - margin.left - margin.right);
  const y = (value: number): number => height - margin.bottom - (value / top) * (height - margin.top - margin.bottom);

  const grid = multiples(valueStep, top).flatMap((value) => [
    shape("line", { class: "grid", x1: x(0), x2: x(longest), y1: y(value), y2: y(value) }),
    shape("text", { x: x(0) - 6, y: y(value) + 4, "text-anchor": "end" }, value.toLocaleString("en")),
  ]);
  const times = multiples(timeStep, longest).map((seconds) =>
    shape("text", { x: x(seconds), y: height - 6, "text-anchor": "middle" }, duration(seconds)));
  const curves = lines.map((line, index) =>
    shape("polyline", {
      class: colourOf(index),
      points: line.points.map(([seconds, value]) => `${x(seconds)},${y(value)}`).join(" "),
    }, shape("title", {}, line.name)));
  const marks = moments.map((moment) =>
    shape("circle", { cx: x(Math.min(moment.seconds, longest)), cy: y(0), r: 4 }, shape("title", {}, moment.name)));

  return element("figure", { class: "chart" },
    element("h2", {}, title),
    shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${title} over time` },
      ...grid, ...times, ...curves, ...marks));
}
