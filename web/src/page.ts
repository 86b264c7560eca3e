import { App } from "./app";
import { CampaignPage } from "./campaign";
import { Commands } from "./commands";
import { detailsPane } from "./details";
import { element } from "./dom";
import { bindKeys, showHelp, type Parts } from "./keys";
import { Panes } from "./panes";
import { Report, type ReportData } from "./report";
import { Server } from "./server";
import { sidebar } from "./sidebar";
import { Tabs } from "./tabs";
import { filterBar, SearchBox, statusBar, titleBar } from "./toolbar";

/** A report brings its data. The other pages ask their server. */
type Start = ReportData | "campaign" | null;

async function start(): Promise<void> {
  const data = JSON.parse(document.getElementById("report")?.textContent ?? "null") as Start;
  if (data === "campaign") {
    return new CampaignPage().follow();
  }

  const backend = data ? new Report(data) : new Server();
  const app = new App(backend, await backend.state(0));

  const commands = new Commands(app);
  const panes = new Panes(app);
  const tabs = new Tabs(app);
  const search = new SearchBox(app, () => panes.tree.focus());
  const parts: Parts = { app, commands, tabs, search, tree: panes.tree };

  document.title = `${app.state.test} – Baton`;
  document.body.append(
    titleBar(app, commands, () => showHelp(parts)),
    sidebar(app),
    element("main", {}, filterBar(app, commands, search), panes.root),
    element("aside", { class: "inspector" }, detailsPane(app, commands), tabs.root),
    statusBar(app));

  panes.start();
  tabs.start();
  panes.tree.focus();
  bindKeys(parts);

  if (!backend.isReport) {
    await app.follow();
  }
}

start().catch((problem: unknown) => {
  document.body.append(element("p", { class: "warning" }, `The page could not start: ${String(problem)}`));
});
