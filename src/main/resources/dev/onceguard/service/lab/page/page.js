import { ask, element, get, phrase, translate } from './texts.js';
import './race.js';

const byId = (id) => document.getElementById(id);

async function countOrders() {
  const count = await get('lab/orders/count');
  byId('orders').textContent = count;
  return count;
}

async function submit(fail = false) {
  const { response, body } = await ask('lab/orders', {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', 'Idempotency-Key': byId('token').textContent, 'Lab-Fail': fail },
    body: JSON.stringify({ item: byId('item').value, quantity: 1 }),
  });
  const count = await countOrders();
  byId('requests').prepend(element('li', {},
    element('b', { className: response.ok ? '' : 'bad' }, `${response.status} ${body.code ?? ''}`), ' ',
    phrase(response.headers.has('Idempotent-Replayed') ? 'replay' : 'notReplay'), ' · ',
    phrase('orders'), `: ${count} · `, body.detail ?? body.item ?? ''));
}

async function showingErrors(action) {
  byId('try-error').textContent = '';
  try {
    await action();
  } catch (error) {
    byId('try-error').textContent = error.message;
  }
}

const actions = {
  'get-token': async () => { byId('token').textContent = (await get('idempotent/generatorToken?businessType=create_order')).token; },
  submit: () => submit(),
  double: () => Promise.all([submit(), submit()]),
  fail: async () => { await submit(true); await submit(); },
  language: () => translate(true),
};
Object.entries(actions).forEach(([id, action]) => byId(id).addEventListener('click', () => showingErrors(action)));

translate();
showingErrors(countOrders);
