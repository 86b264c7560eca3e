export type Child = Node | string | null | false;
type Attributes = Record<string, string | number | boolean | undefined>;

const contextColours = 8;

function fill<Made extends Element>(made: Made, attributes: Attributes, children: Child[]): Made {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) {
      made.setAttribute(name, value === true ? "" : String(value));
    }
  }
  made.append(...present(children));
  return made;
}

function present(children: Child[]): (Node | string)[] {
  return children.filter((child): child is Node | string => child !== null && child !== false);
}

/** A string among the children is always text. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag, attributes: Attributes = {}, ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function shape(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function span(classes: string, ...children: Child[]): HTMLElement {
  return element("span", { class: classes }, ...children);
}

export function div(classes: string, ...children: Child[]): HTMLElement {
  return element("div", { class: classes }, ...children);
}

export function button(attributes: Attributes, action: () => void, ...children: Child[]): HTMLElement {
  const made = element("button", { type: "button", ...attributes }, ...children);
  made.addEventListener("click", action);
  return made;
}

export function key(name: string): HTMLElement {
  return element("kbd", { "aria-hidden": "true" }, name);
}

/** The class that gives an element its context's colour. */
export function colourOf(context: number): string {
  return `context-${context % contextColours}`;
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** An element that is drawn anew only when its data changes, and keeps the focus in its place. */
export class Region {
  private drawn = "";

  constructor(readonly root: HTMLElement) {}

  /** Returns whether it drew. */
  draw(data: unknown, children: () => Child[]): boolean {
    const signature = JSON.stringify(data);
    if (signature === this.drawn) {
      return false;
    }

    const controls = (): HTMLElement[] => [...this.root.querySelectorAll<HTMLElement>("button, input")];
    const focused = controls().findIndex((one) => one === document.activeElement);
    this.drawn = signature;
    this.root.replaceChildren(...present(children()));

    if (focused >= 0) {
      (controls()[focused] ?? controls().pop())?.focus({ preventScroll: true });
    }
    return true;
  }
}
