import type { App } from "./app";
import { button, div, element, Region, span, type Child } from "./dom";
import type { Texts } from "./model";
import { SourceView } from "./source";

export const tabNames = ["Source", "Output", "Report", "Diagram", "Schedule"] as const;
export type TabName = (typeof tabNames)[number];

function hint(text: string): HTMLElement {
  return element("p", { class: "hint" }, text);
}

function output(texts: Texts, warnings: string[]): Child[] {
  return [
    ...warnings.map((warning) => element("p", { class: "warning" }, warning)),
    texts.output === "" ? hint("The test printed nothing.") : element("pre", {}, texts.output),
    texts.console !== "" && element("h3", {}, "Console"),
    texts.console !== "" && element("pre", {}, texts.console),
  ];
}

function report(app: App, texts: Texts): Child[] {
  const lines = texts.report.flatMap(({ text, record }) => [
    record === null ? text : button({ class: "link" }, () => app.send({ name: "reveal", record }), text),
    "\n",
  ]);
  return [lines.length === 0 ? hint("This run did not fail.") : element("pre", { class: "report" }, ...lines)];
}

/** The source, and the texts of the run that is shown. */
export class Tabs {
  readonly root: HTMLElement;
  private readonly heads = new Region(element("div", { class: "tab-heads", role: "tablist" }));
  private readonly body = element("div", { class: "tab-body", role: "tabpanel" });
  private readonly text = new Region(element("div", { class: "text", tabindex: 0 }));
  private readonly source: SourceView;
  private tab: TabName = "Source";
  private run = 0;
  private wanted = "";

  constructor(private readonly app: App) {
    this.source = new SourceView(app);
    this.root = div("tabs", this.heads.root, this.body);
  }

  start(): void {
    this.app.watch(({ pane: { result } }) => {
      const hasFailed = result.verdict === "fail";
      if (result.number !== this.run && (hasFailed || this.tab === "Report")) {
        this.tab = hasFailed ? "Report" : "Source";
      }
      this.run = result.number;
      this.show(this.tab);
    });
  }

  show(tab: TabName): void {
    const { verdict, warnings } = this.app.state.pane.result;
    this.tab = tab;
    this.body.setAttribute("aria-label", tab);

    this.heads.draw([tab, verdict, warnings], () => tabNames.map((name) => button(
      { role: "tab", "aria-selected": String(name === tab) }, () => this.show(name), name,
      name === "Report" && verdict === "fail" && span("dot fail"),
      name === "Output" && warnings.length > 0 && span("chip inconclusive", String(warnings.length)))));

    const content = tab === "Source" ? this.source.root : this.text.root;
    if (!content.isConnected) {
      this.body.replaceChildren(content);
    }

    if (tab === "Source") {
      this.source.show();
    } else {
      this.fill(tab);
    }
  }

  private fill(tab: TabName): void {
    const { app } = this;
    const { order, pane } = app.state;
    const wanted = tab === "Schedule" ? order.schedule : `${tab} ${pane.result.number}`;
    if (wanted === this.wanted) {
      return;
    }

    this.wanted = wanted;
    const draw = (children: Child[]): void => {
      if (this.wanted === wanted) {
        this.text.draw(wanted, () => children);
      }
    };

    if (tab === "Schedule") {
      draw([element("pre", {}, order.schedule)]);
    } else if (tab === "Diagram") {
      app.fetch(app.backend.diagram(), (diagram) => draw([element("pre", {}, diagram)]));
    } else {
      app.fetch(app.backend.texts(),
        (texts) => draw(tab === "Output" ? output(texts, pane.result.warnings) : report(app, texts)));
    }
  }
}
