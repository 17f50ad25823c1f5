// The "Pay" part. onceguard-client sends the form, keeps its key and retries. This file only watches what the server does.
import { cancel, guardForm } from './clients/js/index.js';
import { byId } from './dom.js';
import { countOrders } from './orders.js';
import { ask, pause } from './service.js';
import { drawStory, has, verdictOf } from './story.js';

/** @import { Choice, Fault, Payment, Story } from './story.js' */

const form = /** @type {HTMLFormElement} */ (byId('payment'));
const guarded = /** @type {HTMLInputElement} */ (byId('guard'));
const payments = byId('payments');

const STATUS = new URL('status/lab_checkout', document.baseURI);

/** The newest first. It stays beside the one before it, to compare a run with the guard and one without. @type {Payment[]} */
let shown = [];

/** Puts the client on the form, as a customer's visit does. Returns what ends that visit. */
function visit() {
  const isGuarded = guarded.checked;
  const over = new AbortController();
  /** @type {Payment | undefined} */
  let payment;
  /** @param {Payment['client']} client */
  const learn = (client) => {
    if (payment && !over.signal.aborted) watch(Object.assign(payment, { client }));
  };
  form.setAttribute('action', `lab/checkout/${isGuarded ? 'guarded' : 'unguarded'}`);
  const client = guardForm(form, {
    status: isGuarded ? STATUS : undefined,
    deadline: 8000,
    fetch(url, init) {
      const key = init.headers.get('Idempotency-Key');
      if (init.method === 'POST' && key) {
        payment = shown.find(({ id }) => id === key) ?? show(key, isGuarded);
        learn('sending');
      }
      return fetch(url, { ...init, signal: AbortSignal.any([over.signal, init.signal ?? over.signal]) });
    },
    onResponse() {
      learn(isGuarded && client.refused ? 'refused' : 'answered');
      // With no guard no answer is marked as final, so the client would keep its key.
      if (!isGuarded) client.reset();
    },
    onSettled: () => learn('answered'),
    onError: () => learn('unknown'),
  });
  return () => {
    if (payment?.client !== 'answered') learn('gone');
    client.reset();
    client.stop();
    over.abort();
  };
}

let leave = visit();

function comeAnew() {
  leave();
  leave = visit();
}

/**
 * @param {string} id
 * @param {boolean} isGuarded
 */
function show(id, isGuarded) {
  const fault = /** @type {Fault} */ (new FormData(form).get('fault'));
  /** @type {Payment} */
  const payment = { id, fault, guarded: isGuarded, client: 'sending' };
  // The form sends only its latest payment again.
  for (const earlier of shown) if (earlier.client !== 'answered') earlier.client = 'gone';
  shown = [payment, ...shown].slice(0, 2);
  return payment;
}

/** @type {Set<Payment>} */
const watched = new Set();

/** Reads its story until it has ended. @param {Payment} payment */
async function watch(payment) {
  draw();
  if (watched.has(payment)) return;
  watched.add(payment);
  do {
    await pause(150);
    // An end is shown only with a story that was read after the client had learnt of it.
    const { client } = payment;
    const { value } = await ask(`lab/payments/${payment.id}`, { signal: AbortSignal.timeout(5000) });
    payment.story = /** @type {Story | undefined} */ (value) ?? payment.story;
    payment.verdict = client === payment.client ? verdictOf(payment) : undefined;
    if (payment.fault === 'CUSTOMER_LEAVES' && payment.client === 'sending' && has(payment, 'charge', 'RAN')) {
      comeAnew();
      await tell(payment, 'left');
    }
    draw();
  } while (shown.includes(payment) && [undefined, 'awaitsConfirmation', 'paymentUnknown'].includes(payment.verdict));
  watched.delete(payment);
  countOrders();
}

/**
 * @param {Payment} payment
 * @param {'left' | 'confirmed' | 'abandoned'} what
 */
const tell = ({ id }, what) => ask(`lab/payments/${id}/${what}`, { method: 'POST' });

/**
 * @param {Payment} payment
 * @param {Choice} choice
 */
async function choose(payment, choice) {
  if (choice === 'sendAgain') return form.requestSubmit();
  if (choice === 'confirm') return tell(payment, 'confirmed');
  // If the cancel fails, the payment still waits, and the visitor can choose again.
  const given = !payment.guarded || (await cancel(STATUS, payment.id).catch(() => null));
  if (given) await tell(payment, 'abandoned');
}

let drawn = '';

function draw() {
  for (const payment of shown) if (payment.client === 'sending') payment.verdict = undefined;
  // Drawing the same again would take the focus from a button. A state shows only in its verdict.
  const look = JSON.stringify(shown, (name, value) => (name === 'state' ? undefined : value));
  if (drawn === look) return;
  drawn = look;
  payments.replaceChildren(...shown.map((payment) => drawStory(payment, (choice) => choose(payment, choice))));
  // A screen reader waits for the whole story, and does not read each redrawing.
  payments.ariaBusy = String(shown.some(({ verdict }) => !verdict));
}

guarded.addEventListener('change', comeAnew);
