import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { after, before, test } from 'node:test';
import { chromium } from 'playwright-core';
import { PATIENCE } from './support.js';

const read = (name) => readFileSync(new URL(`../${name}`, import.meta.url), 'utf8');
const blocks = [...read('README.md').matchAll(/```js\n(.*?)```/gs)].map((match) => match[1]);
const [sending, asking, guarding, deciding] = blocks;

let browser;
before(async () => {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);
  browser = await chromium.launch({
    executablePath,
    args: ['--host-resolver-rules=MAP * ~NOTFOUND', '--no-proxy-server'],
  });
});
after(() => browser?.close());

/** Runs the code as a page's module, beside the names that the README leaves to its reader. `answer` is the server. */
async function open(t, code, answer) {
  const page = await browser.newPage();
  t.after(() => page.close());
  page.setDefaultTimeout(PATIENCE);
  const calls = [];
  const body = `<!doctype html><link rel="icon" href="data:,">
    <script type="importmap">{"imports":{"onceguard-client":"/index.js"}}</script>
    <script>
      var url = '/pay', init = { method: 'POST' }, error = { key: 'old' }, shown = [];
      var show = (text) => shown.push(text), confirm = () => true;
      addEventListener('error', (event) => (window.ended = event.message));
    </script>
    <form id="pay" method="post" action="/pay"><button>Pay</button></form>
    <script type="module">${code}\nwindow.ended = 'well';</script>`;
  await page.route('**/*', (route) => {
    const request = route.request();
    const path = new URL(request.url()).pathname;
    if (path === '/') return route.fulfill({ contentType: 'text/html', body });
    if (path === '/index.js') return route.fulfill({ contentType: 'text/javascript', body: read('index.js') });
    calls.push({ call: `${request.method()} ${path}`, key: request.headers()['idempotency-key'] });
    return route.fulfill(answer(path));
  });
  await page.goto('http://shop.test/');
  assert.equal(await (await page.waitForFunction('window.ended')).jsonValue(), 'well');
  return { page, calls };
}

const done = { status: 201, headers: { 'Idempotent-Outcome': 'done' } };
const unknown = { status: 409, json: { code: 'outcome_unknown' } };

async function submit(page) {
  await page.click('button');
  return (await page.waitForFunction('shown[0]')).jsonValue();
}

test('each block of the README is run here', () => assert.equal(blocks.length, 4));

test('its send has a key, and catches an unknown outcome', async (t) => {
  for (const answer of [done, unknown]) {
    const { calls } = await open(t, sending, () => answer);
    assert.equal(calls.length, 1);
    assert.equal(calls[0].key.length, 36);
  }
});

test('it sends with a new key only after a cancel', async (t) => {
  const { calls } = await open(t, asking, (path) => (path === '/pay' ? done : { json: { state: 'cancelled' } }));
  assert.deepEqual(
    calls.map(({ call, key }) => `${call} ${key === 'old'}`),
    ['GET /status/checkout true', 'DELETE /status/checkout true', 'POST /pay false'],
  );
});

test('its form says what is known of the payment', async (t) => {
  const paid = await open(t, guarding, () => done);
  assert.equal(await submit(paid.page), 'Paid.');

  const doubted = await open(t, guarding, (path) => (path === '/pay' ? unknown : { json: { state: 'in_doubt' } }));
  assert.match(await submit(doubted.page), /may be paid/);
});

test('with no status path, its form gives the key up once the user agrees', async (t) => {
  const code = `import { guardForm } from 'onceguard-client';
    ${deciding}
    const failed = () => show('failed');
    const guard = guardForm(document.forms[0], {
      onResponse: failed,
      onError(thrown) {
        onError(thrown);
        show(guard.key ? 'kept' : 'given up');
      },
    });`;
  const { page } = await open(t, code, () => ({ status: 422, json: { code: 'key_reused' } }));
  assert.equal(await submit(page), 'given up');
});
