// Draws one payment: its tries and their steps, beside the provider's count of charges.
import { element } from './dom.js';
import { phrase } from './language.js';
import { explain } from './service.js';

/** @import { Reply } from './service.js' */
/** @typedef {'NONE' | 'ANSWER_LOST' | 'PROVIDER_TIMES_OUT' | 'WRITE_FAILS' | 'CUSTOMER_LEAVES' | 'CARD_DECLINED'} Fault */
/** @typedef {{ tryNumber: number, step: 'reserve' | 'charge' | 'record', how: 'RAN' | 'REPLAYED' | 'LOOKED_UP' | 'UNDONE', failed: boolean }} Step */
/**
 * @typedef {object} Payment
 * @property {string} id
 * @property {Fault} fault
 * @property {boolean} guarded
 * @property {(Reply<unknown> | undefined)[]} tries a try that is under way has no reply yet
 * @property {Step[]} steps
 * @property {number} [charges] missing if the provider could not be asked
 * @property {{ reservations: number, orders: number }} [books] only of a checkout
 * @property {'paid' | 'refused' | 'paymentUnknown'} [end]
 */

/** @param {Reply<unknown> | undefined} reply */
function answer(reply) {
  if (!reply) return phrase('waiting', {}, 'soft');
  if (reply.value) return phrase('receipt', { status: reply.status }, 'good');
  if (reply.status === 0) return phrase('noAnswer', {}, 'bad');
  if (reply.status === 402) return phrase('declined', {}, 'bad');
  if (!reply.problem?.code && reply.status === 504) return phrase('providerSilent', {}, 'bad');
  if (!reply.problem?.code && reply.status === 503) return phrase('notRecorded', {}, 'bad');
  return element('span', { className: 'bad' }, explain(reply));
}

/** @param {{ step: Step['step'] | 'wholeAnswer', how: Step['how'], failed: boolean }} step */
function drawStep({ step, how, failed }) {
  const marks = [phrase(how, {}, `mark ${how}`), ...(failed ? [phrase('failed', {}, 'mark failed')] : [])];
  return element('p', { className: 'step' }, phrase(step), ...marks.flatMap((mark) => [' ', mark]));
}

/** @param {Payment} payment */
function drawTries({ tries, steps }) {
  const length = Math.max(tries.length, ...steps.map((step) => step.tryNumber));
  return Array.from({ length }, (_, index) => tries[index]).map((reply, index) =>
    element(
      'li',
      { className: 'try' },
      element('b', {}, phrase('tryNumber', { number: index + 1 })),
      ...steps.filter((step) => step.tryNumber === index + 1).map(drawStep),
      // The guard answers such a try by itself, so the handler reaches no step.
      reply?.replayed ? drawStep({ step: 'wholeAnswer', how: 'REPLAYED', failed: false }) : '',
      element('p', { className: 'answer' }, index < tries.length ? answer(reply) : phrase('noClient', {}, 'soft')),
    ),
  );
}

/**
 * What a checkout that has ended left halfway, if anything.
 * @param {Payment} payment
 */
function leftover({ end, books, charges }) {
  if (!end || !books || books.orders) return undefined;
  if (charges) return 'noOrder';
  return books.reservations ? 'stockHeld' : undefined;
}

/** @param {Payment} payment */
function verdict(payment) {
  const { end, charges, books } = payment;
  if (books && end && end !== 'paymentUnknown') {
    return phrase(leftover(payment) ?? (books.orders ? 'finishedAlone' : 'allUndone'));
  }
  if (end !== 'paid' || !charges) return end ? phrase(end) : '';
  return phrase(charges === 1 ? 'chargedOnce' : 'chargedAgain');
}

/**
 * Green is only for a payment that is known to have ended well.
 * @param {Payment} payment
 */
function tone(payment) {
  const { end, charges, books } = payment;
  if ((charges ?? 0) > 1) return 'twice';
  if (end === 'paymentUnknown') return 'unknown';
  if (leftover(payment)) return 'twice';
  return end === 'paid' || (end && books) ? 'settled' : '';
}

/**
 * @param {Payment} payment
 * @param {() => unknown} sendAgain
 */
function nextStep({ end, guarded }, sendAgain) {
  if (end !== 'paymentUnknown') return [];
  if (!guarded) return [phrase('unsafeToRepeat')];
  return [phrase('safeToRepeat'), element('button', { type: 'button', onclick: sendAgain }, phrase('sendAgain'))];
}

/**
 * @param {Payment} payment
 * @param {() => unknown} sendAgain
 */
export function drawStory(payment, sendAgain) {
  const { guarded, fault, charges, books } = payment;
  return element(
    'article',
    {},
    element('h3', {}, phrase(guarded ? 'withGuard' : 'withoutGuard'), ' ', phrase(fault, {}, 'soft')),
    element('ol', {}, ...drawTries(payment)),
    element(
      'div',
      { className: `ledger ${tone(payment)}` },
      phrase('providerCount'),
      element('strong', {}, String(charges ?? '?')),
      books ? phrase('books', books) : '',
      element('b', { className: 'verdict' }, verdict(payment)),
      ...nextStep(payment, sendAgain),
    ),
  );
}
