// The "Try it" part: orders that a token guards.
import { byId, element, oneAtATime, onSubmit } from './dom.js';
import { phrase } from './language.js';
import { ask, explain } from './service.js';

/** @import { Reply } from './service.js' */
/** @typedef {{ id: string, item: string }} Order */

const item = /** @type {HTMLInputElement} */ (byId('item'));
const log = byId('requests');

/**
 * A promise, so that two quick clicks wait for the same token.
 * @type {Promise<string | undefined> | undefined}
 */
let current;

function newToken() {
  current = ask('idempotent/generatorToken?businessType=create_order').then(
    (/** @type {Reply<{ token: string }>} */ reply) => {
      byId('try-error').replaceChildren(reply.value ? '' : explain(reply));
      byId('token').textContent = reply.value?.token ?? '';
      if (!reply.value) current = undefined;
      return reply.value?.token;
    },
  );
  return current;
}

export async function countOrders() {
  const { value } = await ask('lab/orders/count');
  byId('orders').replaceChildren(value === undefined ? phrase('unknown') : String(value));
}

/**
 * @param {Reply<Order>} reply
 * @param {boolean} askedToFail
 */
function outcome(reply, askedToFail) {
  const { status, value, replayed, problem } = reply;
  if (value) return phrase(replayed ? 'orderReplayed' : 'orderPlaced', { id: value.id.slice(0, 8), item: value.item });
  if (problem?.parameter === 'item') return phrase('itemInvalid');
  return askedToFail && status === 500 ? phrase('workFailed') : explain(reply);
}

/**
 * @param {string} token
 * @param {string} name
 */
async function submit(token, name, fail = false) {
  /** @type {Reply<Order>} */
  const reply = await ask('lab/orders', {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', 'Idempotency-Key': token, 'Lab-Fail': String(fail) },
    body: JSON.stringify({ item: name, quantity: 1 }),
  });
  const status = element(
    'b',
    { className: reply.value ? 'good' : 'bad' },
    `${reply.status || '—'} ${reply.problem?.code ?? ''}`,
  );
  log.prepend(element('li', {}, status, phrase('tokenEnding', { end: token.slice(-6) }, 'soft'), outcome(reply, fail)));
  log.scrollTop = 0;
  countOrders();
}

/**
 * A scene starts with a token of its own, since a spent one would show nothing but replays.
 * @param {string} id
 * @param {(token: string, name: string) => Promise<unknown>} play
 */
function scene(id, play) {
  byId(id).addEventListener('click', () =>
    oneAtATime(byId(id), async () => {
      const token = await newToken();
      if (token) await play(token, item.value);
    }),
  );
}

byId('get-token').addEventListener('click', newToken);
onSubmit(byId('order'), async () => {
  const token = await (current ?? newToken());
  if (token) await submit(token, item.value);
});
scene('double', (token, name) => Promise.all([submit(token, name), submit(token, name)]));
scene('fail', async (token, name) => {
  await submit(token, name, true);
  await submit(token, name);
});
countOrders();
