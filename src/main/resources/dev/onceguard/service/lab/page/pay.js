// The "Pay" part: one payment through onceguard-client, watched while it goes on.
import { ask as askAbout, newKey, OutcomeUnknownError, send } from './clients/js/index.js';
import { byId, oneAtATime, onSubmit } from './dom.js';
import { ask, NO_ANSWER, pause, read } from './service.js';
import { drawStory } from './story.js';

/** @import { Fault, Payment } from './story.js' */

const form = /** @type {HTMLFormElement} */ (byId('payment'));
const guard = /** @type {HTMLInputElement} */ (byId('guard'));
const payments = byId('payments');

/** These are checkouts, which nobody retries. Each is shown beside its unguarded twin. */
const CHECKOUTS = ['CUSTOMER_LEAVES', 'CARD_DECLINED'];

/** A payment can end between the two clicks of a double click, so the button stays busy for at least this long. */
const DOUBLE_CLICK_MILLIS = 600;

/**
 * The client decides whether and when to try again. This only numbers each try, and notes how it ended.
 * @param {Payment} payment
 * @returns {typeof fetch}
 */
function notingTries({ tries, fault }) {
  return async (url, init) => {
    const number = tries.push(undefined);
    const headers = new Headers(init?.headers);
    headers.set('Lab-Try', String(number));
    headers.set('Lab-Fault', number === 1 ? fault : 'NONE');
    try {
      const response = await fetch(url, { ...init, headers });
      tries[number - 1] = await read(response.clone());
      return response;
    } catch (error) {
      tries[number - 1] = NO_ANSWER;
      throw error;
    }
  };
}

/**
 * An error speaks for its own try only, so an earlier one that got no verdict may still have charged.
 * @param {Payment} payment
 */
function failure({ tries }) {
  const open = tries.some((reply) => !reply?.status || reply.problem?.code === 'in_progress');
  return open ? 'paymentUnknown' : 'refused';
}

/**
 * @param {Payment} payment
 * @returns {Promise<Payment['end']>}
 */
async function charge(payment) {
  const url = new URL(`lab/payments/${payment.id}/${payment.guarded ? 'guarded' : 'unguarded'}`, document.baseURI);
  try {
    const response = await send(
      url,
      { method: 'POST' },
      { key: payment.id, deadline: 15_000, timeout: 10_000, fetch: notingTries(payment) },
    );
    return response.ok ? 'paid' : 'refused';
  } catch (error) {
    if (error instanceof OutcomeUnknownError) return 'paymentUnknown';
    throw error;
  }
}

/**
 * Sends one request. From then on the page only watches, which moves nothing on.
 * @param {Payment} payment
 * @returns {Promise<Payment['end']>}
 */
async function checkOut(payment) {
  const { id, guarded } = payment;
  const url = `lab/payments/${id}/${guarded ? 'guarded' : 'unguarded'}-checkout`;
  await notingTries(payment)(url, { method: 'POST', headers: { 'Idempotency-Key': id } }).catch(() => {});
  const reply = payment.tries.at(-1);
  if (reply?.value) return 'paid';
  if (reply?.problem?.code !== 'in_progress') return failure(payment);
  for (const end = Date.now() + 15_000; Date.now() < end; await pause(150)) {
    const status = await askAbout(new URL('status/lab_checkout', document.baseURI), id, {}, { deadline: 2000 }).catch(
      () => null,
    );
    if (status?.state === 'done') return 'paid';
  }
  return 'paymentUnknown';
}

/** @param {Payment} payment */
async function refresh(payment) {
  // A silent service must not keep the story from ending.
  const init = { signal: AbortSignal.timeout(5000) };
  const [steps, charges, books] = await Promise.all([
    ask(`lab/payments/${payment.id}/steps`, init),
    ask(`stand-in-provider/charges/count?reference=${payment.id}`, init),
    CHECKOUTS.includes(payment.fault) ? ask(`lab/payments/${payment.id}/books`, init) : undefined,
  ]);
  payment.steps = /** @type {Payment['steps'] | undefined} */ (steps.value) ?? payment.steps;
  payment.charges = /** @type {number | undefined} */ (charges.value);
  payment.books = /** @type {Payment['books']} */ (books?.value);
}

/** @param {Payment} payment */
async function watch(payment) {
  payment.end = undefined;
  const ending = CHECKOUTS.includes(payment.fault) ? checkOut(payment) : charge(payment);
  while (!payment.end) {
    draw();
    // The end is shown only with steps and a count that were read after it.
    const end = await Promise.race([ending, pause(150)]);
    await refresh(payment);
    payment.end = end;
  }
  draw();
}

/** @type {Payment[]} */
let shown = [];

function draw() {
  payments.replaceChildren(...shown.map((payment) => drawStory(payment, () => run(() => [payment]))));
}

/** @param {() => Payment[]} choose */
function run(choose) {
  return oneAtATime(byId('pay'), async () => {
    // A screen reader waits for the whole story, and does not read each redrawing.
    payments.ariaBusy = 'true';
    await Promise.all([...choose().map(watch), pause(DOUBLE_CLICK_MILLIS)]);
    payments.ariaBusy = 'false';
  });
}

function newPayments() {
  const fault = /** @type {Fault} */ (new FormData(form).get('fault'));
  const sides = CHECKOUTS.includes(fault) ? [true, false] : [guard.checked];
  const added = sides.map((guarded) => ({ id: newKey(), fault, guarded, tries: [], steps: [], charges: 0 }));
  // A single payment stays beside the last one, to compare a run with the guard and one without.
  shown = [...added, ...shown].slice(0, 2);
  return added;
}

onSubmit(form, () => run(newPayments));
