// For the benchmark: prints how many seconds a page takes to paint, to unfold and to search.
import { launch, settled, show } from "./browser.js";

/**
 * In the page: unfolds the last group, and gives the time until that has been painted.
 * @returns {Promise<number>}
 */
async function timeUnfolding() {
  const start = performance.now();
  [...document.querySelectorAll(".group > .title")].at(-1)?.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  do await new Promise(requestAnimationFrame);
  while (document.body.ariaBusy === "true");
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}

const browser = await launch();
const page = await browser.newPage();
await show(page, process.argv[2]);
const paint = await page.evaluate(() => new Promise(requestAnimationFrame).then(() => performance.now()));
// Nobody clicks before they have looked.
await page.waitForTimeout(500);
const unfoldings = [];
for (let level = 0; level < 12; level++) unfoldings.push(await page.evaluate(timeUnfolding));
await settled(page);
const start = performance.now();
await page.fill("#search", "nothing has this text");
await page.waitForSelector("#results h2:text-is('0 results')", { timeout: 0 });
const search = performance.now() - start;
await browser.close();
console.log(JSON.stringify({ paint: paint / 1000, unfold: Math.max(...unfoldings) / 1000, search: search / 1000 }));
