// Starts `baton gui` and Chromium as a user would, each test in a folder of its own.

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const baton = process.env.BATON ?? join(root, "build/baton");
export const kernel = process.env.BATON_TEST_KERNEL ?? "default";

/** A first run may have to boot a kernel, on a busy machine. */
const patience = 1000 * Number(process.env.BATON_TEST_PATIENCE ?? 300);

export function launchBrowser() {
  const found = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath: found });
}

/** `owner.after` takes what is to be done in the end, as a test's context does. */
export class Desk {
  /** What the pages have logged or thrown, and what they have asked for. */
  complaints = [];
  requests = [];

  constructor(owner, browser) {
    this.browser = browser;
    this.folder = mkdtempSync(join(tmpdir(), "baton tést "));
    this.undo = [() => rmSync(this.folder, { recursive: true })];
    owner.after(async () => {
      for (const step of this.undo.reverse()) {
        await step();
      }
    });
  }

  command(...words) {
    return spawnSync(baton, words, { cwd: this.folder, encoding: "utf8", maxBuffer: 1 << 28 });
  }

  /** Returns the page's address. */
  async serve(...words) {
    const server = spawn(baton, ["gui", ...words], { cwd: this.folder });
    const ended = once(server, "exit");
    let log = "";
    server.stderr.on("data", (text) => (log += text));
    this.server = server;
    this.undo.push(() => (server.kill(), ended));

    for await (const line of createInterface(server.stdout)) {
      return line;
    }
    throw new Error(`baton gui ended: ${log}`);
  }

  async visit(address, options = {}, first = ".row[aria-selected=true]") {
    const context = await this.browser.newContext({ viewport: { width: 1440, height: 860 }, ...options });
    this.undo.push(() => context.close());
    context.setDefaultTimeout(patience);

    this.page = await context.newPage();
    this.page.on("console", (message) => this.complaints.push(message.text()));
    this.page.on("pageerror", (error) => this.complaints.push(String(error)));
    this.page.on("request", (request) => this.requests.push(request.url()));
    await this.page.goto(address);
    await this.sees(first, "");
    return this.page;
  }

  async open(...words) {
    return this.visit(await this.serve(...words));
  }

  /** Waits until an element with that text is on the page. Playwright's own wait would add to a timing. */
  async sees(selector, text) {
    const end = Date.now() + patience;
    while ((await this.page.locator(selector, { hasText: text }).count()) === 0) {
      if (Date.now() > end) {
        throw new Error(`no ${selector} has "${text}":\n${await this.page.locator("body").innerText()}`);
      }
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
  }

  selected(text) {
    return this.sees(".row[aria-selected=true]", text);
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
    }
  }

  async find(text) {
    await this.press("/");
    await this.page.keyboard.type(text);
    await this.press("Enter");
    await this.sees(".details h2", text);
  }

  /** Makes the access with this text come before the next that it conflicts with. */
  async order(text) {
    await this.find(text);
    await this.press("Enter", "c", "Enter");
  }

  async save(name) {
    await this.press("w");
    await this.page.getByRole("textbox", { name: "Save" }).fill(name);
    await this.press("Enter");
  }
}
