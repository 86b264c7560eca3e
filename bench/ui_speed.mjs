#!/usr/bin/env node
// Measures how soon `baton gui` and `baton tui` open a large run, scroll it, and run a test again.
// It needs what `./dev test` installs, and a quiet machine. Each figure is the median of the rounds.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { baton, Desk, launchBrowser, root } from "../web/tests/harness.js";

const rounds = 3;
const million = join(root, "bench/programs/million.c");
const large = {
  kernel: [million],
  program: [million, "--user", "--cflag=-DLAPS=51000", "--max-records", "3000000"],
};
const small = {
  "fstat/fchown": [[join(root, "examples/kernel/fstat-vs-fchown.c")], "read inode->i_gid"],
  "timerfd, after a panic": [[join(root, "bench/kernel-races/timerfd-cancel.c"), "--kernel", "races",
    "--schedule", join(root, "bench/kernel-races/timerfd-cancel.toml")], "ctx->might_cancel"],
  "a million events, kernel": [large.kernel, "write ctx->count"],
};

const browser = await launchBrowser();
const clearing = [];
const desk = new Desk({ after: (step) => clearing.push(step) }, browser);

function tmux(...words) {
  return execFileSync("tmux", ["-S", join(desk.folder, "socket"), ...words], { encoding: "utf8" });
}

async function until(pattern) {
  while (!pattern.test(tmux("capture-pane", "-p"))) {
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}

async function report(what, action, tidy = async () => {}) {
  const times = [];
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    await action(round);
    times.push((performance.now() - start) / 1000);
    await tidy();
  }
  console.log(`| ${what} | ${times.sort((a, b) => a - b)[rounds >> 1].toFixed(2)} s |`);
}

/** Scrolls by five rows a frame. */
async function scrollInBrowser(name) {
  const { frames, gaps } = await desk.page.evaluate(async () => {
    const scroller = document.querySelector(".scroller");
    const step = (5 * scroller.scrollHeight) / Number(
      document.querySelector("footer").textContent.match(/of ([\d,]+)$/)[1].replaceAll(",", ""));
    const result = { frames: [], gaps: 0 };
    for (let last = performance.now(); result.frames.length < 300;) {
      scroller.scrollTop += step;
      await new Promise(requestAnimationFrame);
      result.gaps += scroller.getAttribute("aria-busy") === "true" ? 1 : 0;
      result.frames.push(performance.now() - last);
      last = performance.now();
    }
    return result;
  });

  frames.sort((a, b) => a - b);
  console.log(`| gui, ${name}: a frame, median and 95th percentile | ${frames[150].toFixed(0)} ms, ` +
    `${frames[285].toFixed(0)} ms; ${gaps} of 300 lacked rows |`);
}

async function measureLarge(name, words) {
  const run = join(desk.folder, `${name}.run`);
  desk.command("trace", ...words, "--run-timeout", "60", "--save", run);

  await report(`gui, ${name}: open`, () => desk.open(run), async () => {
    await desk.page.close();
    desk.server.kill();
  });
  await desk.open(run);
  console.log(`| ${name} | ${await desk.page.locator(".caption .remark").textContent()} |`);
  await desk.press("f");
  await desk.sees("footer", "everything");
  await scrollInBrowser(name);
  await desk.page.close();

  const start = async () => {
    tmux("new-session", "-d", "-x", "120", "-y", "50", baton, "tui", run);
    await until(/communication points, \d+ of/);
  };
  await report(`tui, ${name}: open`, start, () => tmux("kill-session"));
  await start();
  tmux("send-keys", "f", "g");
  await until(/everything, 1 of/);
  await report(`tui, ${name}: a page down`, async () => {
    const before = tmux("capture-pane", "-p").match(/everything, \d+/)[0];
    tmux("send-keys", "PageDown");
    await until(new RegExp(`^(?!${before} )everything, `, "m"));
  });
  tmux("kill-session");
}

async function measureRunAgain(name, words, access) {
  await desk.open(...words);
  await desk.order(access);
  await desk.sees(".item", "before");

  await report(`${name}: swap a constraint, and run`, async (round) => {
    await desk.press("t", "r");
    await desk.sees(".caption", `Run ${round + 2}`);
  });
  await desk.page.close();
  desk.server.kill();
}

try {
  tmux("start-server", ";", "set", "-g", "exit-empty", "off");
  for (const [name, words] of Object.entries(large)) {
    await measureLarge(name, words);
  }
  for (const [name, [words, access]] of Object.entries(small)) {
    await measureRunAgain(name, words, access);
  }
} finally {
  tmux("kill-server");
  await clearing[0]();
  await browser.close();
}
