import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "@playwright/test";
import { installLine } from "../../lib/runtime/install-line";

// The headless shell comes first, since it spends nothing on drawing a browser's own window.
const NAMES = [
  "chromium-headless-shell",
  "chromium",
  "google-chrome",
  "google-chrome-stable",
  "chromium-browser",
];
const MAC_APPS = ["Chromium", "Google Chrome"].map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`);

/** They keep the browser from calling its maker's servers. */
export const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** SIGNALBOX_TEST_CHROMIUM, else one on PATH, else Playwright's own. Without any, it says how to get one and exits. */
export function findChromium(): string {
  const { SIGNALBOX_TEST_CHROMIUM: chosen, PATH = "" } = process.env;
  const onPath = NAMES.flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name)));
  const found = (chosen ? [chosen] : [...onPath, ...MAC_APPS, chromium.executablePath()]).find(existsSync);
  if (found) return found;
  const line = installLine({
    apt: "chromium",
    dnf: "chromium",
    apk: "chromium",
    pacman: "chromium",
    brew: "--cask google-chrome",
  });
  const where = chosen ? `at ${chosen} (SIGNALBOX_TEST_CHROMIUM)` : "installed";
  console.error(`The browser tests need Chromium, which is not ${where}. Install it with: ${line}`);
  process.exit(1);
}
