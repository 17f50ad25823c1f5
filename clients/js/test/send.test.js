import assert from 'node:assert/strict';
import { getEventListeners } from 'node:events';
import { after, before, test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { inspect } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { ask, cancel, newKey, OutcomeUnknownError, pendingKey, send } from '../index.js';
import { faults, freePort, json, PATIENCE, reply, startLink, startService, until } from './support.js';

let service;
before(async () => {
  service = await startService();
  // The first payment loads many classes, and would use up a short timeout.
  await fetch(service.url + (await service.order()).path, keyed('warm-up'));
});
after(() => service?.stop());

const payment = json({ amount: 1290 });
const patient = { deadline: PATIENCE, timeout: PATIENCE };
const keyed = (key) => ({ ...payment, headers: { ...payment.headers, 'Idempotency-Key': key } });
const failure = (promise) =>
  promise.then(
    () => assert.fail('It returned an answer.'),
    (error) => error,
  );

async function setUp(t, ...next) {
  const order = await service.order();
  const link = await startLink(t, service, ...next);
  return { order, link, url: link.url + order.path };
}

for (const fault of ['loseRequest', 'loseAnswer', 'cutAnswer', 'stallRequest', 'stallAnswer', 'stallHalfway']) {
  const stalls = fault.startsWith('stall');

  test(`${fault}, once: one run, and its answer`, async (t) => {
    const { order, link, url } = await setUp(t, faults[fault]);
    const response = await send(url, payment, { ...patient, timeout: stalls ? 400 : PATIENCE });
    assert.equal(response.status, 201);
    assert.equal((await response.json()).amount, 1290);
    assert.ok(link.tries.length > 1);
    assert.deepEqual([link.keys(), link.runs(), await order.charges()], [1, 1, 1]);
  });

  test(`${fault}, every time: unknown, and its key later gets the answer of one run`, async (t) => {
    const { order, link, url } = await setUp(t);
    link.always = faults[fault];
    const error = await failure(send(url, payment, { deadline: 400 }));
    assert.ok(error instanceof OutcomeUnknownError);

    link.always = faults.none;
    assert.equal((await send(url, payment, { ...patient, key: error.key })).status, 201);
    assert.deepEqual([link.keys(), await order.charges()], [1, 1]);
  });
}

for (const status of [202, 402, 503]) {
  test(`a ${status} that is pending is returned with the key to go on with`, async (t) => {
    const pending = reply(status, {}, { 'Idempotent-Pending': 'true', 'Idempotent-Outcome': 'unknown' });
    const { link, url } = await setUp(t, faults.loseRequest, pending);
    const response = await send(url, payment, patient);
    assert.equal(response.status, status);

    const paid = await send(url, payment, { ...patient, key: pendingKey(response) });
    assert.deepEqual([paid.status, pendingKey(paid), link.keys()], [201, null, 1]);
  });
}

test('a try that finds the first one still running waits for its answer', async (t) => {
  const { order, link, url } = await setUp(t);
  const delay = (millis) => fetch(`${service.url}/stand-in-provider/delay?millis=${millis}`, { method: 'PUT' });
  await delay(1500);
  t.after(() => delay(0));
  link.next.push(async (response, forward) => {
    forward();
    await until(order.charges, 'the charge');
    response.destroy();
  });
  const response = await send(url, payment, patient);
  assert.equal(response.headers.get('Idempotent-Replayed'), 'true');
  assert.equal(await order.charges(), 1);
});

test("a server's token is kept as the key", async (t) => {
  const link = await startLink(t, service, faults.loseAnswer);
  const key = await service.token();
  const response = await send(`${link.url}/orders`, json({ item: 'tea', quantity: 2 }), { ...patient, key });
  assert.deepEqual([response.status, link.runs(), link.tries[1].key], [201, 1, key]);
});

test('calls that share their arguments share no key, and leave nothing on them', async (t) => {
  const { order, url } = await setUp(t);
  const init = { ...payment, headers: new Headers(payment.headers), signal: new AbortController().signal };
  await send(url, init, patient);
  await send(url, init, patient);
  assert.equal(await order.charges(), 2);
  assert.equal(init.headers.has('Idempotency-Key'), false);
  assert.deepEqual(getEventListeners(init.signal, 'abort'), []);
});

test("POST and PATCH get a key, other methods none, and the caller's own is kept", async (t) => {
  const link = await startLink(t, service);
  link.always = reply(204);
  for (const method of ['post', 'patch', 'GET', 'PUT', 'DELETE']) await send(link.url, { method }, patient);
  await send(link.url, keyed('mine'), patient);
  assert.deepEqual(
    link.tries.map(({ key }) => key?.length),
    [36, 36, undefined, undefined, undefined, 4],
  );
});

test('the fetch option sees each try, with headers of its own', async (t) => {
  const { link, url } = await setUp(t, faults.loseAnswer);
  const seen = [];
  const wrapped = (url, init) => {
    init.headers.append('X-Try', 'yes');
    seen.push(init.headers.get('X-Try'));
    return fetch(url, init);
  };
  await send(url, payment, { ...patient, fetch: wrapped });
  assert.deepEqual([seen, link.tries.length], [['yes', 'yes'], 2]);
});

const form = new FormData();
form.set('file', new Blob(['green tea']), 'order.txt');
for (const [kind, body] of Object.entries({ FormData: form, stream: new Blob(['green tea']).stream() })) {
  test(`a ${kind} body is the same bytes on each try`, async (t) => {
    const link = await startLink(t, service, faults.loseRequest, reply(204));
    await send(link.url, { method: 'POST', body }, { deadline: PATIENCE });
    const [first, second] = link.tries;
    assert.deepEqual(second, first);
    assert.match(first.body, /green tea/);
    if (body === form) assert.ok(first.body.startsWith(`--${first.type.split('boundary=')[1]}\r\n`));
  });
}

test('a stream that never ends meets the deadline, and nothing is sent', async (t) => {
  const link = await startLink(t, service);
  const error = await failure(send(link.url, { method: 'POST', body: new ReadableStream() }, { deadline: 50 }));
  assert.deepEqual([error.name, link.tries], ['TimeoutError', []]);
});

test('an answer can be read after an abort and a garbage collection', async (t) => {
  const { url } = await setUp(t);
  const controller = new AbortController();
  const response = await send(
    url,
    { ...payment, signal: controller.signal },
    { deadline: Infinity, timeout: Infinity },
  );
  controller.abort();
  setFlagsFromString('--expose-gc');
  for (let i = 0; i < 3; i++) {
    runInNewContext('gc')();
    await setImmediate();
  }
  assert.deepEqual([response.url, (await response.json()).amount], [url, 1290]);
});

for (const [status, body, retried] of [
  [429, '', true],
  [502, '<h1>Bad gateway</h1>', true],
  [503, { code: 503 }, true],
  [504, 'null', true],
  [409, { code: 'in_progress', retryable: true }, true],
  [409, { code: 'duplicate', retryable: false }, false],
  [401, '', false],
  [200, { code: 'outcome_unknown', retryable: true }, false],
]) {
  test(`${status} ${JSON.stringify(body)} is ${retried ? 'retried' : 'returned'}`, async (t) => {
    const { url } = await setUp(t, reply(status, body));
    assert.equal((await send(url, payment, patient)).status, retried ? 201 : status);
  });
}

const marked = (status, outcome, body = '') => reply(status, body, { 'Idempotent-Outcome': outcome });
const UNKNOWN = 'OutcomeUnknownError';

for (const [name, answers, end] of [
  ['a 500 that is not from the run', [reply(500)], `${UNKNOWN} 500`],
  ['a 503 that is not from the run, and has a code', [reply(503, { code: 'closed_today' })], `${UNKNOWN} 503`],
  ['a 400 marked unknown', [marked(400, 'unknown')], `${UNKNOWN} 400`],
  ['a 200 marked unknown', [marked(200, 'unknown')], `${UNKNOWN} 200`],
  ['a mark of a later version', [marked(402, 'other')], `${UNKNOWN} 402`],
  ['a 401 after a 429', [reply(429), reply(401)], '401'],
  ['a 401 after a 429 marked unknown', [marked(429, 'unknown'), reply(401)], `${UNKNOWN} 401`],
  ['a failed 500 after a lost try', [faults.loseRequest, marked(500, 'failed')], `${UNKNOWN} 500`],
  ['a failed 402 after a lost try', [faults.loseRequest, marked(402, 'failed')], '402'],
  ['a 401 after a failed 503', [marked(503, 'failed'), reply(401)], '401'],
  ['duplicate after a lost try', [faults.loseRequest, reply(409, { code: 'duplicate' })], '409'],
  ['a 503 marked done', [marked(503, 'done')], '503'],
  [
    'a cancelled key after a lost try',
    [faults.loseRequest, reply(409, { code: 'duplicate', state: 'cancelled' })],
    '409',
  ],
]) {
  test(`${name} ends as ${end}`, async (t) => {
    const { link, url } = await setUp(t, ...answers);
    const ended = await send(url, payment, patient).then(
      ({ status }) => String(status),
      (error) => `${error.name} ${error.response.status}`,
    );
    assert.deepEqual([ended, link.tries.length], [end, answers.length]);
  });
}

test('a 401 after a try that timed out and ran is unknown', async (t) => {
  const { order, link, url } = await setUp(t, faults.stallAnswer);
  link.always = reply(401);
  const error = await failure(send(url, payment, { ...patient, timeout: 400 }));
  await until(link.runs, 'the payment');
  assert.deepEqual([error.name, error.response.status, error.refused, await order.charges()], [UNKNOWN, 401, false, 1]);
});

test('a redirect to a login page is no success', async (t) => {
  const { link, url } = await setUp(t, reply(302, '', { Location: '/login' }));
  link.pages['/login'] = reply(200);
  const error = await failure(send(url, payment, patient));
  assert.deepEqual([error.name, error.response.url], [UNKNOWN, `${link.url}/login`]);
});

test("the run's own redirect is returned if it is not followed, also after a lost try", async (t) => {
  const link = await startLink(t, service, faults.loseRequest);
  const init = { ...json({ amount: 1, card: 'redirect' }), redirect: 'manual' };
  assert.equal((await send(link.url + service.shopOrder().path, init, patient)).status, 303);
});

test("a provider's timeout that is answered 504 charges once", async () => {
  const order = service.shopOrder();
  const ended = await send(service.url + order.path, json({ amount: 1, card: 'timeout' }), { deadline: 5000 }).catch(
    (error) => error,
  );
  await order.release();
  await until(order.charges, 'the charge');
  assert.deepEqual([await order.charges(), ended.name], [1, UNKNOWN]);
  assert.equal((await ended.response.json()).code, 'outcome_unknown');
});

test('a decline after in_progress is returned', async (t) => {
  const link = await startLink(t, service, reply(409, { code: 'in_progress', retryable: true }));
  const response = await send(link.url + service.shopOrder().path, json({ amount: 1, card: 'declined' }), patient);
  assert.equal(response.status, 402);
});

test('a replayed 503 is final', async (t) => {
  const { link, url } = await setUp(t, reply(503, { retryable: true }, { 'Idempotent-Replayed': 'true' }));
  assert.deepEqual([(await send(url, payment, patient)).status, link.tries.length], [503, 1]);
});

test("the service's key_reused is returned", async (t) => {
  const { url } = await setUp(t);
  await send(url, payment, { ...patient, key: 'reused' });
  const response = await send(url, json({ amount: 1 }), { ...patient, key: 'reused' });
  assert.equal((await response.json()).code, 'key_reused');
});

test('outcome_unknown is thrown with the key, which a log does not show', async (t) => {
  const { link, url } = await setUp(t, reply(504, { code: 'outcome_unknown' }));
  const error = await failure(send(url, payment, patient));
  assert.ok(error instanceof OutcomeUnknownError);
  assert.deepEqual([[error.key], error.response.status], [link.tries.map(({ key }) => key), 504]);
  assert.ok(!(inspect(error) + JSON.stringify(error)).includes(error.key));
});

const unavailable = (after) => reply(503, { code: 'store_unavailable', retryable: true }, { 'Retry-After': after });

for (const after of ['3600', 'Fri, 01 Jan 2100 00:00:00 GMT']) {
  test(`a refusal is returned if nothing started and Retry-After (${after}) is past the deadline`, async (t) => {
    const { link, url } = await setUp(t, unavailable(after));
    const response = await send(url, payment, patient);
    assert.deepEqual([(await response.json()).code, link.tries.length], ['store_unavailable', 1]);
  });
}

for (const [name, first] of Object.entries({
  'a lost answer': faults.loseAnswer,
  "a proxy's 504": reply(504),
  in_progress: reply(409, { code: 'in_progress', retryable: true }),
})) {
  test(`that refusal after ${name} is unknown`, async (t) => {
    const { url } = await setUp(t, first, unavailable('3600'));
    await assert.rejects(send(url, payment, patient), OutcomeUnknownError);
  });
}

test('an abort before the first try is an abort', async (t) => {
  const { link, url } = await setUp(t);
  for (const body of [undefined, 'tea', form]) {
    await assert.rejects(send(url, { method: 'POST', body, signal: AbortSignal.abort() }), { name: 'AbortError' });
    const controller = new AbortController();
    const sent = send(url, { method: 'POST', body, signal: controller.signal });
    controller.abort();
    await assert.rejects(sent, { name: 'AbortError' });
  }
  assert.deepEqual(link.tries, []);
});

test('an abort after a refusal that started nothing is an abort', async () => {
  const controller = new AbortController();
  const refuse = async () => {
    setImmediate().then(() => controller.abort());
    return new Response('', { status: 429, headers: { 'Retry-After': '60' } });
  };
  const sent = send(service.url, { ...payment, signal: controller.signal }, { ...patient, fetch: refuse });
  await assert.rejects(sent, { name: 'AbortError' });
});

test('an abort during a try is unknown', async (t) => {
  const controller = new AbortController();
  const { url } = await setUp(t, () => controller.abort());
  const error = await failure(send(url, { ...payment, signal: controller.signal }, patient));
  assert.deepEqual([error.name, error.cause.name], ['OutcomeUnknownError', 'AbortError']);
});

test('a refused connection proves that nothing arrived only if no redirect can have come before it', async (t) => {
  const link = await startLink(t, service);
  const closed = `http://127.0.0.1:${await freePort()}`;
  link.always = reply(303, '', { Location: closed });
  await assert.rejects(send(link.url, payment, { deadline: 300 }), OutcomeUnknownError);

  // The refusal is a real one, given back at once so that the deadline cannot fall inside a try.
  const refused = await failure(fetch(closed));
  const sent = send(
    closed,
    { method: 'POST', redirect: 'manual' },
    { deadline: 300, fetch: () => Promise.reject(refused) },
  );
  assert.equal(await failure(sent), refused);
});

test('a request without a key ends in its own error', async (t) => {
  const link = await startLink(t, service, faults.stallRequest);
  await assert.rejects(send(link.url, {}, { deadline: 50 }), { name: 'TimeoutError' });
});

test('a malformed call throws before any try', async (t) => {
  const { url } = service;
  const options = { deadline: 50, fetch: t.mock.fn() };
  for (const [type, target, init, more] of [
    [TypeError, 'not a URL', payment],
    [TypeError, new Request(url, payment), {}],
    [TypeError, url, { body: 'on a GET' }],
    [TypeError, url, { ...payment, mode: 'no-cors' }],
    [TypeError, url, keyed('')],
    [TypeError, url, keyed('secret'), { key: 'another secret' }],
    [TypeError, url, payment, { key: 'secret\nkey' }],
    [TypeError, url, payment, { key: null }],
    [RangeError, url, payment, { deadline: Number.NaN }],
    [RangeError, url, payment, { timeout: 0 }],
  ]) {
    const error = await failure(send(target, init, { ...options, ...more }));
    assert.equal(error.constructor, type);
    assert.doesNotMatch(error.message, /secret/);
  }
  assert.equal(options.fetch.mock.callCount(), 0);
});

test('a key is a UUID of version 7 that holds the time', () => {
  const before = Date.now();
  const key = newKey();
  assert.match(key, /^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/);
  const time = parseInt(key.replace('-', '').slice(0, 12), 16);
  assert.ok(time >= before && time <= Date.now());
  assert.notEqual(newKey().slice(14), key.slice(14));
});

test('after an unknown outcome, a payment that arrived is done and cannot be cancelled', async (t) => {
  const { link, url } = await setUp(t);
  link.always = faults.loseAnswer;
  const { key } = await failure(send(url, payment, { deadline: 400 }));
  const status = `${service.url}/status/pay_order`;

  await until(async () => (await ask(status, key))?.status === 201, 'the payment');
  assert.equal((await cancel(status, key)).state, 'done');
});

test('after an unknown outcome, a payment that never arrived is cancelled for good', async (t) => {
  const { order, link, url } = await setUp(t);
  link.always = faults.loseRequest;
  const { key } = await failure(send(url, payment, { deadline: 400 }));
  const status = `${service.url}/status/pay_order`;

  assert.equal(await ask(status, key), null);
  assert.deepEqual(await cancel(status, key), { state: 'cancelled' });

  link.always = faults.none;
  assert.equal((await (await send(url, payment, { key })).json()).state, 'cancelled');
  assert.equal(await order.charges(), 0);
});

test('a wrong status path is an error, and never "no record"', async () => {
  for (const path of ['/status/misspelt', '/elsewhere/pay_order']) {
    const error = await failure(ask(service.url + path, newKey()));
    assert.ok(error instanceof OutcomeUnknownError);
    assert.equal(error.response.status, 404);
  }
});
