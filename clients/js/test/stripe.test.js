// Stripe's SDK takes any answer without a member `error` for a success, whatever its status.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import Stripe from 'stripe';
import { json, reply, startLink, startService, until } from './support.js';

let service;
before(async () => {
  service = await startService();
});
after(() => service?.stop());

const pay = (path, key, amount) => {
  const init = json({ amount });
  return fetch(service.url + path, { ...init, headers: { ...init.headers, 'Idempotency-Key': key } });
};

/** The service takes JSON and the SDK sends forms, so a link hands the SDK the service's own refusal. */
async function assertRejected(t, refusal, code) {
  const body = await refusal.text();
  assert.equal(JSON.parse(body).code, code);
  const link = await startLink(t, service, reply(refusal.status, body, { 'Content-Type': 'application/problem+json' }));
  const stripe = new Stripe('sk_test_unused', {
    host: '127.0.0.1',
    port: link.port,
    protocol: 'http',
    maxNetworkRetries: 0,
    telemetry: false,
  });
  await assert.rejects(stripe.customers.create({ name: 'tea' }), { statusCode: refusal.status });
}

test('key_reused is an error', async (t) => {
  const { path } = await service.order();
  await pay(path, 'reused', 1);
  await assertRejected(t, await pay(path, 'reused', 2), 'key_reused');
});

test('in_progress is an error', async (t) => {
  const order = await service.order();
  await fetch(`${service.url}/stand-in-provider/delay?millis=3000`, { method: 'PUT' });
  const first = pay(order.path, 'slow', 1);
  await until(async () => (await order.charges()) === 1, 'the charge');
  await assertRejected(t, await pay(order.path, 'slow', 1), 'in_progress');
  await first;
});
