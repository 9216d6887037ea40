// The HTML pages, as Debian's Chromium lays them out.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compareInDetail } from '../../lib/compare/detailed-comparison';
import { renderFleetPage } from '../../lib/render/html/fleet';
import { renderNodePage } from '../../lib/render/html/node';
import { startChromium } from '../support/chromium.cjs';
import { findingOf, fleetOf, reportOf } from '../support/reports';
import { scratchFolder } from '../support/scratch';

const MARKUP = `"'></title></style><img src=x onerror=alert(1)><script>alert(1)</script>`;
const folder = scratchFolder();
const pathOf = (name) => join(folder, `${name}.html`);
let browser;

beforeAll(async () => {
  const speeds = (share) => ({
    gpu: (slot) => ({ speeds: { memoryGBps: 2600 * (slot === 2 ? share : 1) } }),
  });
  const odd = {
    77: speeds(0.5),
    204: { verdict: 'not-ready', gpu: (slot) => (slot === 1 ? { state: 'faulty' } : {}) },
    499: { findings: [findingOf('ecc-errors', { severity: 'warn' })] },
  };
  const marked = reportOf(MARKUP, {
    summary: MARKUP,
    verdict: 'not-ready',
    gpu: () => ({ name: MARKUP, serial: MARKUP, vbios: MARKUP, pciBusId: MARKUP }),
    findings: [findingOf(MARKUP, { evidence: [MARKUP], fix: [`\`${MARKUP}\``] })],
    checks: [{ id: MARKUP, device: null, status: 'fail', summary: MARKUP }],
  });
  const pages = {
    node: renderNodePage(JSON.parse(readFileSync('test/fixtures/reports/0.1.0.json', 'utf8'))),
    fleet: renderFleetPage(await compareInDetail(fleetOf(500, odd, speeds(1)))),
    'marked node': renderNodePage(marked),
    'marked fleet': renderFleetPage(await compareInDetail([...fleetOf(2), marked, MARKUP])),
  };
  for (const [name, page] of Object.entries(pages)) writeFileSync(pathOf(name), page);
  browser = await startChromium();
});
afterAll(() => browser?.close());

/** The lowest contrast ratio, as WCAG defines it, between any text and what is behind it. */
const LOWEST_CONTRAST = `(() => {
  const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
    .reduce((sum, part, place) => sum + part * [0.2126, 0.7152, 0.0722][place], 0);
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === 'rgba(0, 0, 0, 0)' ? behind(element.parentElement) : colour;
  };
  return Math.min(...[...document.body.querySelectorAll('*')]
    .filter((element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim()))
    .map((element) => [getComputedStyle(element).color, behind(element)].map(luminance))
    .map((pair) => (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05)));
})()`;
const BACKGROUND = 'getComputedStyle(document.body).backgroundColor';

describe.each(['node', 'fleet'])('the %s page', (name) => {
  test('loads nothing else, and breaks none of its own policy', async () => {
    await browser.open(pathOf(name));
    const named = (method) => browser.events.filter((event) => event.method === method);
    expect(named('Network.requestWillBeSent')).toHaveLength(1);
    expect(named('Log.entryAdded')).toEqual([]);
  });

  test('has legible text in light and dark mode, and prints on white', async () => {
    const backgrounds = [];
    for (const setting of [{}, { scheme: 'dark' }, { scheme: 'dark', media: 'print' }]) {
      await browser.open(pathOf(name), setting);
      expect(await browser.evaluate(LOWEST_CONTRAST)).toBeGreaterThanOrEqual(4.5);
      backgrounds.push(await browser.evaluate(BACKGROUND));
    }
    expect(backgrounds).toEqual(['rgb(255, 255, 255)', 'rgb(20, 23, 27)', 'rgb(255, 255, 255)']);
  });

  test('fits the width of a phone, and a few sheets of paper', async () => {
    await browser.open(pathOf(name), { width: 400 });
    expect(await browser.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(400);
    await browser.open(pathOf(name), { media: 'print' });
    const { data } = await browser.send('Page.printToPDF');
    expect(atob(data).match(/\/Type \/Page\b/g).length).toBeLessThanOrEqual(5);
  });

  test('gives every coloured state a sign as well', async () => {
    await browser.open(pathOf(name));
    const signs = await browser.evaluate(
      `[...document.querySelectorAll('.badge, .cell.bad, .cell.warning')].map((each) => each.textContent[0])`,
    );
    expect(signs.join('')).toMatch(/^[✓!✕–]+$/);
    expect(signs).not.toContain(null);
  });
});

test('500 nodes take a few screens, with the odd ones first and every cell large enough to see', async () => {
  await browser.open(pathOf('fleet'));
  const { names, smallest, height } = await browser.evaluate(`({
    names: [...document.querySelectorAll('.node .name')].map((each) => each.textContent.match(/n\\d+/)[0]),
    smallest: Math.min(...[...document.querySelectorAll('.node .cell')].map((each) => each.offsetWidth)),
    height: document.documentElement.scrollHeight,
  })`);
  expect(names).toHaveLength(500);
  expect(names.slice(0, 4)).toEqual(['n204', 'n499', 'n077', 'n001']);
  expect(smallest).toBeGreaterThanOrEqual(12);
  expect(height).toBeLessThan(3200);
});

test('a frame holds each name with its own strip, and a host list breaks only at commas', async () => {
  await browser.open(pathOf('fleet'), { width: 390 });
  const found = await browser.evaluate(`({
    frames: [...new Set([...document.querySelectorAll('.node')].map((each) => getComputedStyle(each).borderRightWidth))],
    lines: Math.max(...[...document.querySelectorAll('.hosts')].map((each) => Math.round(each.offsetHeight / 20))),
  })`);
  expect(found).toEqual({ frames: ['1px'], lines: 1 });
});

test.each(['marked node', 'marked fleet'])('names stay text on the page of a %s', async (name) => {
  await browser.open(pathOf(name));
  expect(await browser.evaluate(`document.querySelectorAll('img, script, [onerror]').length`)).toBe(0);
  expect(await browser.evaluate('document.body.innerText')).toContain(MARKUP);
});
