import type { App } from "./app";
import type { Commands } from "./commands";
import { button, div, element, key, Region, span, type Child } from "./dom";

export class SearchBox {
  readonly root = element("input", {
    type: "search", placeholder: "Search  /", "aria-label": "Search the rows", spellcheck: "false",
  });

  /** `leave` gives the focus back. */
  constructor(private readonly app: App, leave: () => void) {
    this.root.addEventListener("keydown", (event) => {
      if (event.key === "Enter") {
        this.find(event.shiftKey);
      }
      if (event.key === "Enter" || event.key === "Escape") {
        event.preventDefault();
        leave();
      }
    });
  }

  focus(): void {
    this.root.focus();
    this.root.select();
  }

  find(backwards: boolean): void {
    this.app.send({ name: "find", text: this.root.value, backwards });
  }
}

function checkBox(app: App, flag: "inlined" | "housekeeping", label: string): HTMLElement {
  const box = element("input", { type: "checkbox", checked: app.state.filter[flag] });
  box.addEventListener("change", () => app.send({ name: "filter", [flag]: box.checked }));
  return element("label", {}, box, label);
}

function filters(app: App, commands: Commands): Child[] {
  const { kind, label } = app.state.filter;
  if (app.backend.isReport) {
    return [span("remark", `Showing ${label}`)];
  }

  const choice = (own: string, text: string, action: () => void): HTMLElement =>
    button({ "aria-pressed": String(kind === own) }, action, text);
  return [
    element("div", { class: "choices", role: "group", "aria-label": "Filter" },
      choice("communication", "Communication", () => app.send({ name: "filter", everything: false })),
      choice("object", "Object", () => app.send({ name: "object" })),
      choice("range", "Range…", () => commands.showRange()),
      choice("everything", "Everything", () => app.send({ name: "filter", everything: true }))),
    checkBox(app, "inlined", "Inlined"),
    kind !== "communication" && checkBox(app, "housekeeping", "Housekeeping"),
  ];
}

/** What the tree shows. */
export function filterBar(app: App, commands: Commands, search: SearchBox): HTMLElement {
  const region = new Region(div("filters"));
  app.watch(({ filter }) => region.draw(filter, () => filters(app, commands)));
  return div("toolbar", region.root, search.root);
}

/** The test, and what can be done with it. */
export function titleBar(app: App, commands: Commands, showHelp: () => void): HTMLElement {
  const region = new Region(element("header", {}));

  app.watch(({ test, live, activity, order }) => {
    const isBusy = activity !== "";
    const run = (name: "run" | "reload" | "explore", label: string, hint: string, title: string): Child =>
      live && button({ class: name === "run" ? "primary" : undefined, "aria-disabled": String(isBusy), title },
        () => app.send({ name }), label, key(hint));

    region.draw([isBusy, order.unsaved], () => [
      span("brand", "Baton"),
      element("h1", {}, test),
      !live && span("chip unknown", app.backend.isReport ? "report" : "saved run"),
      span("gap"),
      isBusy && button({}, () => app.send({ name: "stop" }), "Stop", key("Esc")),
      run("run", "Run", "r", "Run the test in this order"),
      run("reload", "Recompile", "R", "Compile the test anew, and run it"),
      run("explore", "Explore", "e", "Search the test's orders for failures"),
      !app.backend.isReport &&
        button({}, () => commands.save(), "Save", order.unsaved && span("dot"), key("w")),
      button({}, () => commands.copyDiagram(), "Copy diagram", key("y")),
      button({ class: "quiet", "aria-label": "Light or dark" }, () => commands.toggleTheme(), "◐"),
      button({ class: "quiet", "aria-label": "Keys" }, showHelp, "?"),
    ]);
  });
  return region.root;
}

export function statusBar(app: App): HTMLElement {
  const said = element("span", { role: "status" });
  const place = span("remark");

  app.watch(({ message, activity, pane, filter }) => {
    const number = (value: number): string => value.toLocaleString("en");
    said.textContent = message.text || activity;
    said.className = message.error ? "said error" : activity ? "said busy" : "said";
    place.textContent =
      `${filter.label}, row ${number(Math.min(pane.selected + 1, pane.rows))} of ${number(pane.rows)}`;
  });
  return element("footer", {}, said, place);
}
