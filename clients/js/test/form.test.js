import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { after, before, test } from 'node:test';
import { chromium } from 'playwright-core';
import { ask, cancel } from '../index.js';
import { faults, json, PATIENCE, reply, startLink, startService, until } from './support.js';

let service;
let browser;
before(async () => {
  service = await startService();
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);
  assert.ok(executablePath, 'There is no chromium on the PATH.');
  browser = await chromium.launch({
    executablePath,
    // Under a name other than localhost the page is not a secure context, and has no crypto.randomUUID.
    args: ['--host-resolver-rules=MAP shop.test 127.0.0.1, MAP * ~NOTFOUND', '--no-proxy-server', '--disable-quic'],
    ignoreDefaultArgs: ['--disable-back-forward-cache'],
  });
});
after(async () => {
  await browser?.close();
  service?.stop();
});

const CARD = '4242424242424242';
const asJson = `request: (data) => ({
  headers: { 'Content-Type': 'application/json' },
  body: JSON.stringify({ amount: Number(data.get('amount')), card: data.get('card') }),
})`;

const html = (action, options, attributes) => `<!doctype html>
  <meta charset="utf-8"><link rel="icon" href="data:,">
  <form id="pay" method="post" action="${action}" ${attributes}>
    <input name="amount" value="1290"><input name="card" value="${CARD}"><input type="hidden" name="action" value="buy">
    <button name="how" value="now">Pay</button>
  </form>
  <script type="module">
    import { guardForm } from '/index.js';
    window.results = [];
    window.guard = guardForm(document.forms[0], {
      onResponse: ({ status, headers }) => results.push(status + (headers.has('Idempotent-Replayed') ? ' replayed' : '')),
      onError: (error) => results.push(error.name + (error.response ? ' ' + error.response.status : '')),
      onSettled: ({ ok, state, status }) => results.push(['settled', ok, state, status].join(' ').trim()),
      deadline: ${PATIENCE},
      timeout: ${PATIENCE},
      ${options}
    });
  </script>`;

/** The payment runs, and the client is told only that nobody knows. */
async function runInDoubt(response, forward) {
  await forward();
  reply(504, { code: 'outcome_unknown' })(response);
}

async function open(t, { options = asJson, attributes = '', script, order } = {}) {
  order ??= await service.order();
  const link = await startLink(t, service);
  const form = reply(200, html(order.path, options, attributes), { 'Content-Type': 'text/html' });
  const module = readFileSync(new URL('../index.js', import.meta.url), 'utf8');
  link.pages = {
    '/': form,
    '/again': form,
    '/index.js': reply(200, module, { 'Content-Type': 'text/javascript' }),
    '/login': reply(200),
    '/receipt': reply(200),
  };
  const context = await browser.newContext();
  t.after(() => context.close());
  context.setDefaultTimeout(PATIENCE);
  if (script) await context.addInitScript(script);
  const page = await context.newPage();
  await page.goto(`http://shop.test:${link.port}/`);
  return { order, link, page };
}

async function result(page) {
  await page.waitForFunction(() => results.length > 0);
  return page.evaluate(() => results.shift());
}

async function pay(page, amount) {
  if (amount) await page.fill('[name=amount]', amount);
  await page.click('button');
  return result(page);
}

const keyOf = (page) => page.evaluate(() => guard.key);
/** What a page can tell of a form that got no success. */
const standing = (page) => page.evaluate(() => (guard.refused ? 'refused' : guard.key ? 'may be paid' : 'not paid'));
const idle = (page) => page.evaluate(() => !document.forms[0].ariaBusy && results.length === 0);

async function duplicate(page) {
  // A tab that a page opens starts with a copy of its sessionStorage, as a duplicated one does.
  const [copy] = await Promise.all([page.waitForEvent('popup'), page.evaluate(() => void window.open(location.href))]);
  await copy.waitForFunction(() => window.guard);
  return copy;
}

test('clicks while a submission is under way send nothing more', async (t) => {
  const { order, link, page } = await open(t);
  let release;
  const held = new Promise((resolve) => (release = resolve));
  link.next.push((...args) => held.then(() => faults.none(...args)));
  await page.dblclick('button');
  await page.click('button');
  assert.equal(await page.getAttribute('form', 'aria-busy'), 'true');
  release();
  assert.equal(await result(page), '201');
  assert.deepEqual([await idle(page), link.tries.length, await order.charges()], [true, 1, 1]);
});

test('a double click pays once even if the answer comes between its clicks', async (t) => {
  const { order, page } = await open(t);
  assert.equal(await pay(page), '201');
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  assert.deepEqual([await idle(page), await order.charges()], [true, 1]);
});

test('an Enter that is held down pays once', async (t) => {
  const { order, page } = await open(t);
  await page.focus('[name=amount]');
  await page.keyboard.down('Enter');
  assert.equal(await result(page), '201');
  await page.keyboard.down('Enter');
  assert.deepEqual([await idle(page), await order.charges()], [true, 1]);
});

test('a new order after a success takes a new key, outside a secure context too', async (t) => {
  const { order, link, page } = await open(t);
  assert.equal(await page.evaluate(() => typeof crypto.randomUUID), 'undefined');
  assert.deepEqual([await pay(page), await keyOf(page), await pay(page)], ['201', null, '201']);
  assert.deepEqual([link.keys(), await order.charges()], [2, 2]);
});

test('an answer that is lost, and then cut, is fetched again', async (t) => {
  const { order, link, page } = await open(t);
  link.next.push(faults.loseAnswer, faults.cutAnswer);
  assert.deepEqual([await pay(page), await order.charges()], ['201 replayed', 1]);
});

test('a reload mid-request keeps the key, and nothing else is stored', async (t) => {
  const { order, link, page } = await open(t);
  link.always = faults.stallAnswer;
  await page.click('button');
  await until(link.runs, 'the payment');
  await page.reload();
  const stored = await page.evaluate(() => [{ ...sessionStorage }, localStorage.length, document.cookie]);
  assert.deepEqual(stored, [{ [`onceguard:${order.path}#pay`]: link.tries[0].key }, 0, '']);

  link.always = faults.none;
  assert.deepEqual([await pay(page), await keyOf(page), await order.charges()], ['201 replayed', null, 1]);
});

test('the back button does not bring back a key that was spent meanwhile', async (t) => {
  const { order, link, page } = await open(t);
  link.next.push(runInDoubt);
  assert.equal(await pay(page), 'OutcomeUnknownError 504');
  // Playwright cannot drive a page that came from the back-forward cache, so the page submits itself. Only a page
  // from that cache still has this listener.
  await page.evaluate(() => addEventListener('pageshow', () => document.forms[0].requestSubmit()));
  await page.goto(new URL('/again', page.url()).href);
  assert.equal(await pay(page), '201 replayed');

  await page.evaluate(() => history.back());
  await until(() => link.tries[2]?.status, 'the restored page');
  assert.deepEqual([link.keys(), await order.charges()], [2, 2]);
});

test('the back button keeps a key that has no answer yet', async (t) => {
  const { order, link, page } = await open(t);
  await page.evaluate(() => addEventListener('pageshow', () => document.forms[0].requestSubmit()));
  await page.goto(new URL('/again', page.url()).href);
  link.next.push(runInDoubt);
  assert.equal(await pay(page), 'OutcomeUnknownError 504');

  await page.evaluate(() => history.back());
  await until(() => link.tries[1]?.status, 'the restored page');
  assert.deepEqual([link.keys(), await order.charges()], [1, 1]);
});

test('a form that is refused twice, around a reload, goes through with its first key once it is corrected', async (t) => {
  const { order, link, page } = await open(t);
  assert.deepEqual([await pay(page, '0'), await standing(page)], ['400', 'refused']);
  await page.reload();
  assert.deepEqual([await pay(page, '-1'), await standing(page)], ['400', 'refused']);
  assert.deepEqual([await pay(page, '5'), link.keys(), await order.charges()], ['201', 1, 1]);
});

test('a tab that is duplicated while idle makes its own order', async (t) => {
  const { order, page } = await open(t);
  const copy = await duplicate(page);
  assert.deepEqual([await pay(page), await pay(copy), await order.charges()], ['201', '201', 2]);
});

test('a tab that is duplicated while the outcome is unknown shares the one order', async (t) => {
  const { order, link, page } = await open(t);
  link.next.push(runInDoubt);
  await pay(page);
  const copy = await duplicate(page);
  assert.deepEqual([await pay(page), await pay(copy), await order.charges()], ['201 replayed', '201 replayed', 1]);
});

test('an edit while the outcome is unknown is reported, and takes a new key only after reset', async (t) => {
  const { order, link, page } = await open(t);
  link.next.push(runInDoubt);
  assert.equal(await pay(page), 'OutcomeUnknownError 504');
  assert.equal(await pay(page, '5'), 'OutcomeUnknownError 422');
  assert.equal(await pay(page, '0'), 'OutcomeUnknownError 400');
  await page.reload();
  assert.equal(await pay(page, '5'), 'OutcomeUnknownError 422');
  assert.deepEqual([link.keys(), await order.charges()], [1, 1]);

  await page.evaluate(() => guard.reset());
  assert.deepEqual([await pay(page), await order.charges()], ['201', 2]);
});

test('an edit runs in place of a first version that never arrived', async (t) => {
  const { order, link, page } = await open(t);
  link.next.push(reply(504, { code: 'outcome_unknown' }));
  await pay(page);
  assert.deepEqual([await pay(page, '5'), link.keys(), await order.charges()], ['201', 1, 1]);
});

for (const [name, answers, status, stands] of [
  ['a 500', [reply(500)], 'OutcomeUnknownError 500', 'may be paid'],
  [
    'a 402 marked unknown',
    [reply(402, '', { 'Idempotent-Outcome': 'unknown' })],
    'OutcomeUnknownError 402',
    'may be paid',
  ],
  ['duplicate', [reply(409, { code: 'duplicate' })], 'OutcomeUnknownError 409', 'may be paid'],
  ['a 401 after a cut answer', [faults.cutAnswer, reply(401)], 'OutcomeUnknownError 401', 'may be paid'],
  ['a redirect to a login page', [reply(302, '', { Location: '/login' })], 'OutcomeUnknownError 200', 'may be paid'],
  ['a replayed 402', [reply(504), reply(402, '', { 'Idempotent-Replayed': 'true' })], '402 replayed', 'not paid'],
  ['a failed 500', [reply(500, '', { 'Idempotent-Outcome': 'failed' })], '500', 'not paid'],
  ['a refusal that started nothing', [reply(503, { code: 'store_unavailable' })], '503', 'refused'],
]) {
  test(`${name} leaves the form as "${stands}"`, async (t) => {
    const { link, page } = await open(t);
    link.next.push(...answers);
    assert.deepEqual([await pay(page), await standing(page)], [status, stands]);
  });
}

for (const status of [403, 429]) {
  test(`a payment that redirects to a ${status} keeps the key`, async (t) => {
    const { order, link, page } = await open(t);
    link.pages['/receipt'] = reply(status, '', { 'Retry-After': '3600' });
    link.next.push((response, forward) => forward().then(() => reply(303, '', { Location: '/receipt' })(response)));
    const first = await pay(page);
    assert.deepEqual([await pay(page), await order.charges()], ['201 replayed', 1]);
    assert.equal(first, `OutcomeUnknownError ${status}`);
  });
}

test("a button that posts elsewhere does not settle the form's key", async (t) => {
  const { order, link, page } = await open(t);
  await page.evaluate(() =>
    document.forms[0].insertAdjacentHTML('beforeend', '<input type="submit" id="draft" formaction="/drafts">'),
  );
  const saveDraft = () => page.click('#draft').then(() => result(page));
  link.next.push(runInDoubt, reply(200));
  assert.deepEqual([await pay(page), await saveDraft()], ['OutcomeUnknownError 504', '200']);
  assert.deepEqual([await pay(page), await order.charges()], ['201 replayed', 1]);

  link.next.push(reply(500));
  assert.deepEqual([await saveDraft(), await keyOf(page)], ['OutcomeUnknownError 500', link.tries[3].key]);
  await page.evaluate(() => guard.reset());
  assert.equal(await keyOf(page), null);
});

test("a late answer does not drop a later submission's key", async (t) => {
  const { link, page } = await open(t);
  let answer;
  link.next.push((response) => (answer = () => reply(200)(response)));
  await page.click('button');
  await until(() => answer, 'the try');
  await page.evaluate(() => sessionStorage.setItem(sessionStorage.key(0), 'later'));
  answer();
  assert.deepEqual([await result(page), await keyOf(page)], ['200', 'later']);
});

test('a form that could not be sent keeps no key', async (t) => {
  const { page } = await open(t, { options: "request: () => ({ mode: 'no-cors' })" });
  assert.deepEqual([await pay(page), await keyOf(page)], ['TypeError', null]);
});

test('where storage is blocked, the page keeps the key', async (t) => {
  const script = () =>
    Object.defineProperty(window, 'sessionStorage', {
      get: () => {
        throw new DOMException('Blocked.', 'SecurityError');
      },
    });
  const { link, page } = await open(t, { script });
  link.next.push(runInDoubt);
  await pay(page);
  assert.deepEqual([await pay(page), await pay(page)], ['201 replayed', '201']);
});

for (const enctype of ['application/x-www-form-urlencoded', 'multipart/form-data']) {
  test(`${enctype} has the fields that the browser sends once the guard is stopped`, async (t) => {
    const { link, page } = await open(t, { options: '', attributes: `enctype="${enctype}"` });
    link.always = reply(204);
    await page.evaluate(() =>
      document.forms[0].insertAdjacentHTML('beforeend', '<textarea name="note">茶\n&amp;</textarea>'),
    );
    await pay(page);
    await page.evaluate(() => {
      guard.stop();
      document.querySelector('button').click();
    });
    await until(() => link.tries[1], "the browser's own submission");
    const [guarded, plain] = await Promise.all(
      link.tries.map(async ({ body, type }) => [
        ...(await new Response(body, { headers: { 'Content-Type': type } }).formData()),
      ]),
    );
    assert.deepEqual(guarded, plain);
    assert.ok(link.tries[0].type.startsWith(enctype));
    assert.equal(link.tries[1].key, undefined);
  });
}

/** The next payment runs on a kept-alive connection that then closes. Chromium resends it by itself, and gets a 401. */
async function hideATry(link, page) {
  link.pages['/warm'] = reply(204, '', { Connection: 'keep-alive' });
  await page.evaluate(async () => {
    await fetch('/warm');
  });
  link.next.push(faults.loseAnswer, reply(401));
}

test('a 401 for a try that Chromium resent by itself keeps the key', async (t) => {
  const { order, link, page } = await open(t);
  await hideATry(link, page);
  // Only a client that saw no failed try reports a refusal.
  assert.deepEqual([await pay(page), await standing(page), link.tries.length], ['401', 'refused', 2]);
  assert.deepEqual([await pay(page), await order.charges()], ['201 replayed', 1]);
});

test('send does not return that 401, and gives the key', async (t) => {
  const { order, link, page } = await open(t);
  await hideATry(link, page);
  const ended = await page.evaluate(
    async ([path, init]) => {
      const { send } = await import('/index.js');
      const { name, refused, response, key } = await send(path, init).catch((error) => error);
      return [name, refused, response?.status, key];
    },
    [order.path, json({ amount: 1 })],
  );
  assert.deepEqual([...ended, await order.charges()], ['OutcomeUnknownError', true, 401, link.tries[0].key, 1]);
});

const STATUS = "status: '/status/shop',";
const HASTY = 'deadline: 1000,';

async function openShop(t, card, options = STATUS) {
  const opened = await open(t, { order: service.shopOrder(), options: `${options} ${asJson}` });
  t.after(opened.order.release);
  await opened.page.fill('[name=card]', card);
  return opened;
}

async function reloadWith(page, card) {
  await page.reload();
  await page.fill('[name=card]', card);
}

const whileItRuns = (link, answer) => async (response, forward) => {
  forward();
  await until(() => ask(`${service.url}/status/shop`, link.tries[0].key), 'the first try');
  answer(response);
};
const cancels = (link) => link.inquiries.filter(({ method }) => method === 'DELETE').length;
const mayBePaid = async (page) => assert.match(await pay(page), /^OutcomeUnknownError/);

test('an answer that is pending is shown, and the form goes on with its key', async (t) => {
  const { order, link, page } = await open(t);
  link.next.push(reply(402, {}, { 'Idempotent-Pending': 'true', 'Idempotent-Outcome': 'unknown' }));
  assert.deepEqual([await pay(page), await standing(page)], ['402', 'may be paid']);
  assert.deepEqual([await pay(page), await keyOf(page), link.keys(), await order.charges()], ['201', null, 1, 1]);
});

test('a decline after in_progress is a decline', async (t) => {
  const { order, link, page } = await openShop(t, 'slow declined', '');
  link.next.push(whileItRuns(link, reply(504)));
  await page.click('button');
  await until(() => link.tries[1]?.status === 409, 'in_progress');
  await order.release();
  assert.deepEqual([await result(page), await standing(page), await order.charges()], ['402', 'not paid', 0]);
});

for (const [card, end, charges] of [
  ['slow', '201 replayed', 1],
  ['slow declined', 'settled false cancelled', 0],
]) {
  test(`a payment with the card "${card}" is followed past its deadline`, async (t) => {
    const { order, link, page } = await openShop(t, card, STATUS + HASTY);
    await mayBePaid(page);
    await until(() => link.inquiries.length > 2, 'the page to ask again');
    assert.deepEqual([await idle(page), await standing(page)], [true, 'may be paid']);
    await order.release();
    assert.deepEqual([await result(page), await keyOf(page), await order.charges()], [end, null, charges]);
  });
}

test('a payment is followed across a reload, and a new card token does not pay beside it', async (t) => {
  const { order, link, page } = await openShop(t, 'slow token 1', STATUS + HASTY);
  await mayBePaid(page);
  await reloadWith(page, 'token 2');
  await mayBePaid(page);
  await page.reload();
  await order.release();
  assert.deepEqual([await result(page), link.keys(), await order.charges()], ['settled true done 201', 1, 1]);
  assert.deepEqual([await pay(page), await order.charges()], ['201', 2]);
});

/** The payment runs, and the page is loaded again with a new card token before it has learnt anything. */
async function reloadUnaware(t, card, first = runInDoubt) {
  const opened = await openShop(t, card);
  const { link, page } = opened;
  link.status = reply(401);
  link.next.push(first);
  await mayBePaid(page);
  await reloadWith(page, 'token 2');
  link.next.push((...args) => {
    link.status = faults.none;
    return faults.none(...args);
  });
  return opened;
}

test('a new card token is not sent as a new payment if the old one was paid, and the next purchase is', async (t) => {
  const { order, page } = await reloadUnaware(t, 'token 1');
  assert.deepEqual([await pay(page), await keyOf(page), await order.charges()], ['settled true done 201', null, 1]);
  assert.deepEqual([await pay(page), await order.charges()], ['201', 2]);
});

test('a new card token goes on with the old key if that was declined', async (t) => {
  const { order, link, page } = await reloadUnaware(t, 'declined');
  assert.deepEqual([await pay(page), link.keys(), await order.charges()], ['201', 1, 1]);
});

test('a new card token starts afresh if the old key was cancelled', async (t) => {
  const { order, link, page } = await reloadUnaware(t, 'token 1', reply(500));
  await cancel(`${service.url}/status/shop`, link.tries[0].key);
  assert.deepEqual([await pay(page), link.keys(), await order.charges()], ['201', 2, 1]);
});

for (const [found, cancelled, end] of [
  [{ state: 'done', status: 402 }, null, '201'],
  [{ state: 'undone' }, 'cancelled', '201'],
  [{ state: 'undone' }, 'running', 'OutcomeUnknownError 422'],
  [{ state: 'unfinished' }, 'undoing', 'OutcomeUnknownError 422'],
  [{ state: 'in_doubt' }, null, 'OutcomeUnknownError 422'],
]) {
  test(`a changed form whose key is ${found.state}, and then ${cancelled ?? 'left alone'}, ends as ${end}`, async (t) => {
    const { link, page } = await reloadUnaware(t, 'token 1');
    link.next[0] = (...args) => {
      link.status = (response) => reply(200, cancels(link) ? { state: cancelled } : found)(response);
      return faults.none(...args);
    };
    assert.deepEqual([await pay(page), link.keys(), cancels(link)], [end, end === '201' ? 2 : 1, cancelled ? 1 : 0]);
  });
}

test('a status path makes a 400 a definite no, by cancelling its key', async (t) => {
  const { link, page } = await openShop(t, 'token');
  assert.deepEqual([await pay(page, '0'), await standing(page)], ['400', 'not paid']);
  assert.equal((await ask(`${service.url}/status/shop`, link.tries[0].key)).state, 'cancelled');
});

test('a status path finds the payment that Chromium hid behind a 401', async (t) => {
  const { order, link, page } = await openShop(t, 'token');
  await hideATry(link, page);
  assert.deepEqual([await pay(page), await order.charges()], ['201 replayed', 1]);
});

for (const [name, answer, stands] of [
  ['a 401', reply(401), 'refused'],
  ['a 403', reply(403), 'refused'],
  ['a redirect to a login page', reply(302, '', { Location: '/login' }), 'may be paid'],
]) {
  test(`after ${name} the key is not cancelled, since the caller may be another`, async (t) => {
    const { link, page } = await openShop(t, 'token');
    link.next.push(answer);
    await pay(page);
    assert.deepEqual([await standing(page), cancels(link)], [stands, 0]);
  });
}

test("a status path tells the run's own redirect from one to a login page", async (t) => {
  const { order, link, page } = await openShop(t, 'redirect');
  assert.deepEqual([await pay(page), await keyOf(page), link.tries.length], ['200', null, 1]);
  link.pages['/receipt'] = reply(302, '', { Location: '/login' });
  assert.deepEqual([await pay(page), await order.charges()], ['settled true done 303', 2]);
});

test("a button that posts elsewhere is not settled by the form's status path", async (t) => {
  const { link, page } = await openShop(t, 'token');
  await page.evaluate(() => document.querySelector('button').setAttribute('formaction', '/drafts'));
  link.next.push(reply(500));
  assert.deepEqual([await pay(page), link.inquiries], ['OutcomeUnknownError 500', []]);
});

test('a payment that ends while its form is being sent again is not paid twice', async (t) => {
  const slowRequest = `request: async (data) => { await window.token; return ({${asJson}}).request(data); },`;
  const order = service.shopOrder();
  // With no time limit, only the click can end the page's question.
  const { link, page } = await open(t, {
    order,
    options: `${STATUS} deadline: Infinity, timeout: Infinity, ${slowRequest}`,
  });
  await page.fill('[name=card]', 'slow');
  link.next.push(whileItRuns(link, reply(500)));
  await mayBePaid(page);
  const question = await new Promise((resolve) => (link.status = resolve));
  link.status = faults.none;
  await order.release();
  await until(link.runs, 'the payment');
  await page.evaluate(() => {
    window.token = new Promise((resolve) => (window.giveToken = resolve));
  });
  await page.click('button');
  await until(() => question.closed, 'the page to call its question off');
  await page.evaluate(() => giveToken());
  assert.deepEqual([await result(page), await idle(page), await order.charges()], ['201 replayed', true, 1]);
});
