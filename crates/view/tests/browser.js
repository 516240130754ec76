// Opens a page in the Chromium on the PATH, with no network.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath = folders.map((folder) => join(folder, "chromium")).find(existsSync);
  if (!executablePath) throw new Error("there is no chromium on the PATH");
  const args = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"];
  args.push("--disable-component-update", "--disable-sync");
  // Chromium refuses to start its sandbox as root.
  return chromium.launch({ executablePath, args, chromiumSandbox: process.getuid?.() !== 0 });
}

/**
 * Waits until all that the page was asked to do is done.
 * @param {import("playwright-core").Page} page
 */
export async function settled(page) {
  await page.waitForSelector('body[aria-busy="false"]');
}

/**
 * @param {import("playwright-core").Page} page
 * @param {string} file
 */
export async function show(page, file) {
  await page.goto(pathToFileURL(file).href);
  await settled(page);
}

/**
 * @param {import("playwright-core").Page} page
 * @param {...string} keys
 */
export async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
    await settled(page);
  }
}
