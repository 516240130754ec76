// Drives the explorer in headless Chromium, on cores of real programs.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { launch, press, settled, show } from "./browser.js";

const root = fileURLToPath(new URL("../../..", import.meta.url));
const heapwright = process.env.HEAPWRIGHT ?? join(root, "target/debug/heapwright");
const folder = mkdtempSync(join(tmpdir(), "explorer-"));

/**
 * @param {string} program
 * @param {string[]} args
 */
function run(program, args) {
  execFileSync(program, args, { cwd: folder, stdio: "pipe" });
}

for (const source of ["examples/heaps/compiler", "examples/heaps/index", "crates/view/tests/structures"]) {
  run("cc", ["-g", join(root, `${source}.c`), "-o", source.replace(/.*\//, "")]);
}
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
/** @type {string[]} */
const troubles = [];
page.on("pageerror", (error) => troubles.push(error.message));
page.on("console", (message) => troubles.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || troubles.push(request.url()));

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/**
 * @param {string} name
 * @param {string[]} captures The options of `capture`, for each heap of the series.
 * @param {() => Promise<void>} body
 */
function scenario(name, captures, body) {
  test(name, async () => {
    captures.forEach((options, at) => run(heapwright, ["capture", "-o", `${at}.core`, ...options.split(" ")]));
    const file = join(folder, `${name.replaceAll(" ", "-")}.html`);
    run(heapwright, ["view", ...captures.flatMap((_, at) => ["--heap", `${at}.core`]), "-o", file]);
    await show(page, file);
    await body();
    assert.deepEqual(troubles.splice(0), []);
  });
}

/** @param {string} selector */
const count = (selector) => page.locator(selector).count();
/** @param {string} selector */
const text = async (selector) => (await page.textContent(selector)) ?? "";
const groups = async () => [...new Set(await page.locator(".group > .title").allTextContents())];
const SELECTED = '.box[aria-selected="true"]';

/** @param {string} query */
async function find(query) {
  await press(page, "/");
  await page.fill("#search", query);
  await press(page, "Enter");
  await page.waitForSelector("#results h2:has-text('result')");
  await settled(page);
}

scenario("a cycle in a large tree is one marked wire", ["--at emit -- ./compiler"], async () => {
  assert.ok((await count(".group")) <= 5);
  assert.equal(await count("#wires .fault"), 1);
  await press(page, "n");
  assert.equal(await count(`${SELECTED}.fault`), 1);
  assert.equal(await text("#path"), "current.body->operand[0]->operand[1]->operand[0]->operand[1]->operand[0]");
  await page.selectOption("#form", "graph");
  await settled(page);
  assert.equal(await count("#wires .fault"), 0);
  assert.equal(await text("#faults h2"), "No faults found");
});

scenario("a table opens level by level", ["--at ready -- ./index"], async () => {
  assert.deepEqual(await groups(), ["+ array of lists of trees"]);
  await page.click(".group > .title");
  await settled(page);
  assert.deepEqual(await groups(), ["+ list of trees"]);
  await press(page, "u");
  assert.deepEqual(await groups(), ["+ tree"]);
  assert.equal(await count(".group"), 15);
  await press(page, "u");
  assert.deepEqual(await groups(), ["+ subtree"]);
  await press(page, "f", "f");
  assert.equal(await count(".group"), 5);
  await page.click(".tab");
  await settled(page);
  assert.equal(await count(".box"), 2);
  await press(page, "Enter", "Enter", "ArrowRight", "Enter");
  assert.equal(await count(".box.object"), 5);
  await press(page, "Backspace");
  assert.equal(await count(".box.object"), 2);
});

scenario("objects are found by value, address and type", ["--at ready -- ./index"], async () => {
  await find("word-7");
  assert.equal(await text("#path"), "words.buckets[2]->next");
  const title = await text("#details h2");
  await page.click("#details dd button >> nth=1");
  await settled(page);
  assert.equal(await text("#path"), "words.buckets[2]->next->pages");
  await find(`0x${(Number(title.split("@")[1]) + 8).toString(16)}`);
  await page.waitForSelector(`#details h2:text-is("${title}")`);
  await find("number=43");
  await page.waitForSelector("#results h2:text-is('3 results')");
  await find("page");
  await page.waitForSelector("#results h2:text-is('The first 200 results')");
});

scenario("the camera and the theme obey", ["--at ready -- ./structures sound"], async () => {
  const box = async () => (await page.locator(".box .frame").first().boundingBox()) ?? assert.fail();
  const before = await box();
  await page.mouse.move(5, 100);
  await page.mouse.down();
  await page.mouse.move(65, 130);
  await page.mouse.up();
  assert.equal(Math.round((await box()).x - before.x), 60);
  await press(page, "+");
  assert.ok((await box()).width > before.width * 1.2);
  await press(page, "0");
  assert.ok(Math.abs((await box()).x - before.x) < 2);
  const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await ground();
  await press(page, "t");
  assert.notEqual(await ground(), light);
  await find("key=250");
  assert.equal(await text("#path"), "chain(->next × 249)");
});

scenario("a series marks changes and keeps still", ["--at ready -- ./index", "--at finish -- ./index"], async () => {
  await find("word-7");
  const [title, place] = [await text("#details h2"), await page.locator(SELECTED).boundingBox()];
  await press(page, "]");
  assert.equal(await text("#details h2"), title);
  assert.deepEqual(await page.locator(SELECTED).boundingBox(), place);
  assert.match(await text("#changes"), /^2 of 2: 41 new, 2 changed/);
  assert.equal(await text("#faults h2"), "1 fault");
  await press(page, "c");
  assert.equal(await count(`${SELECTED}.new, ${SELECTED} rect.changed`), 1);
});

scenario("text stays text, and what is left out is counted", ["--at ready -- ./structures text"], async () => {
  await find("onerror");
  assert.match(await text("#details"), /<\/script><img src=x onerror=alert\(1\)>/);
  assert.equal(await count("img"), 0);
  await page.click("#details dd button");
  await settled(page);
  assert.match(await text("#details"), /90\d fields left out for size/);
});

scenario("a heap with nothing in it says so", ["--at main -- ./compiler"], async () => {
  assert.equal(await text("#faults h2"), "No faults found");
  await press(page, "u", "f", "n", "c", "]", "ArrowDown", "Enter", "Backspace");
  run(heapwright, ["view", "--heap", "0.core", "--root", "current.body", "-o", "empty.html"]);
  await show(page, join(folder, "empty.html"));
  await press(page, "u", "f", "n", "ArrowDown", "Enter", "Backspace");
  assert.ok(await page.isVisible("#empty"));
});
