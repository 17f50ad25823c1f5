// Draws one payment from the server's story of it: its tries and their steps, beside the books.
import { element } from './dom.js';
import { hasText, phrase } from './language.js';

/** @typedef {'NONE' | 'ANSWER_LOST' | 'PROVIDER_TIMES_OUT' | 'WRITE_FAILS' | 'CUSTOMER_LEAVES' | 'CARD_DECLINED' | 'NEEDS_CONFIRMATION'} Fault */
/**
 * @typedef {object} Line
 * @property {'reserve' | 'charge' | 'confirmation' | 'record' | 'wholeAnswer' | 'answer' | 'customer'} step
 * @property {'RAN' | 'REPLAYED' | 'LOOKED_UP' | 'UNDONE' | 'WAITING' | 'SENT' | 'LOST' | 'UNHEARD' | 'LEFT' | 'CONFIRMED' | 'ABANDONED'} how
 * @property {boolean} failed
 * @property {string} detail
 */
/** @typedef {{ number: number, by: 'client' | 'background' | 'customer', lines: Line[] }} Try */
/** @typedef {{ state: string | null, tries: Try[], books: { charges: number, reservations: number, orders: number } }} Story */
/** @typedef {'confirm' | 'abandon' | 'sendAgain'} Choice */
/** @typedef {keyof typeof TONES} Verdict */
/**
 * @typedef {object} Payment
 * @property {string} id
 * @property {Fault} fault
 * @property {boolean} guarded
 * @property {'sending' | 'answered' | 'refused' | 'unknown' | 'gone'} client where onceguard-client stands with it
 * @property {Story} [story]
 * @property {Verdict} [verdict]
 */

/** Green is only for a payment that is known to have ended well. */
const TONES = {
  chargedOnce: 'settled',
  finishedAlone: 'settled',
  allUndone: 'settled',
  chargedAgain: 'twice',
  noOrder: 'twice',
  stockHeld: 'twice',
  awaitsConfirmation: 'unknown',
  paymentUnknown: 'unknown',
  refused: 'unknown',
  neverStarted: '',
};

/** The checkout's own answers. */
const ANSWERS = /** @type {const} */ ({
  201: 'receipt',
  202: 'pending',
  402: 'declined',
  503: 'notRecorded',
  504: 'providerSilent',
});

/**
 * @param {Payment} payment
 * @param {Line['step']} step
 * @param {Line['how']} how
 */
export function has({ story }, step, how) {
  return Boolean(story?.tries.some(({ lines }) => lines.some((line) => line.step === step && line.how === how)));
}

/** A charge that was never confirmed has taken no money. @param {Payment} payment */
function charges(payment) {
  const unconfirmed = has(payment, 'confirmation', 'WAITING') && !has(payment, 'customer', 'CONFIRMED');
  return unconfirmed ? 0 : payment.story?.books.charges;
}

/** @param {Try} tried */
const isAnswered = ({ by, lines }) => by !== 'client' || lines.some(({ step }) => step === 'answer');

/**
 * Each verdict rests on something that the server has done or says. Empty books show nothing.
 * @param {Payment} payment
 * @returns {Verdict | undefined} nothing while it goes on
 */
export function verdictOf(payment) {
  const { story, client, guarded } = payment;
  if (client === 'sending') return undefined;
  if (story?.tries.every(isAnswered)) {
    const { state, tries, books } = story;
    if (state === 'undone' || state === 'cancelled') {
      return has(payment, 'reserve', 'UNDONE') ? 'allUndone' : 'neverStarted';
    }
    if (guarded ? state === 'done' : books.orders) {
      const saved = tries.findLast(({ lines }) => lines.some(({ step, how }) => step === 'record' && how === 'RAN'));
      if (books.charges > 1) return 'chargedAgain';
      return saved?.by === 'background' && client === 'gone' ? 'finishedAlone' : 'chargedOnce';
    }
    const chosen = has(payment, 'customer', 'CONFIRMED') || has(payment, 'customer', 'ABANDONED');
    if (has(payment, 'confirmation', 'WAITING') && !chosen && state !== 'undoing') return 'awaitsConfirmation';
    if (!guarded && client !== 'unknown' && books.reservations) return charges(payment) ? 'noOrder' : 'stockHeld';
  }
  if (client === 'refused') return 'refused';
  return client === 'unknown' || (guarded && !story?.state) ? 'paymentUnknown' : undefined;
}

/** @param {Line} line */
function drawAnswer({ how, failed, detail }) {
  if (how === 'LOST' || how === 'UNHEARD') return phrase(how, {}, 'bad');
  const [status, code] = detail.split(' ');
  if (code === 'in_progress') return phrase('goesOn', { status }, 'note');
  const name = code ?? ANSWERS[/** @type {keyof typeof ANSWERS} */ (Number(status))];
  return phrase(hasText(name) ? name : 'unexpected', { status }, failed ? 'bad' : 'good');
}

/** @param {Line} line */
function drawLine(line) {
  const { step, how, failed } = line;
  if (step === 'answer' || how === 'SENT') return element('p', { className: 'answer' }, drawAnswer(line));
  if (step === 'customer') return element('p', { className: 'step' }, phrase(how, {}, 'note'));
  const marks = [phrase(how, {}, `mark ${how}`), ...(failed ? [phrase('failed', {}, 'mark failed')] : [])];
  return element('p', { className: 'step' }, phrase(step), ...marks.flatMap((mark) => [' ', mark]));
}

/** @param {Try} tried */
function drawTry(tried) {
  const { number, by, lines } = tried;
  const after = by === 'background' ? 'noClient' : isAnswered(tried) ? undefined : 'waiting';
  return element(
    'li',
    { className: 'try' },
    number ? element('b', {}, phrase('tryNumber', { number })) : '',
    ...lines.map(drawLine),
    after ? element('p', { className: 'answer' }, phrase(after, {}, 'soft')) : '',
  );
}

/**
 * @param {Payment} payment
 * @param {(choice: Choice) => unknown} choose
 */
function drawChoices({ verdict, guarded, client }, choose) {
  /** @param {Choice} choice */
  const button = (choice) =>
    element('button', { type: 'button', className: choice, onclick: () => choose(choice) }, phrase(choice));
  if (verdict === 'awaitsConfirmation') return [button('confirm'), button('abandon')];
  if (verdict !== 'paymentUnknown' && verdict !== 'refused') return [];
  if (!guarded || client === 'gone') return [phrase('unsafeToRepeat')];
  return [verdict === 'refused' ? '' : phrase('safeToRepeat'), button('sendAgain')];
}

/**
 * @param {Payment} payment
 * @param {(choice: Choice) => unknown} choose
 */
export function drawStory(payment, choose) {
  const { guarded, fault, story, verdict } = payment;
  return element(
    'article',
    {},
    element('h3', {}, phrase(guarded ? 'withGuard' : 'withoutGuard'), ' ', phrase(fault, {}, 'soft')),
    element('ol', {}, ...(story?.tries ?? []).map(drawTry)),
    element(
      'div',
      { className: `ledger ${verdict ? TONES[verdict] : ''}` },
      phrase('providerCount'),
      element('strong', {}, String(charges(payment) ?? '?')),
      story ? phrase('books', story.books) : '',
      element('b', { className: 'verdict' }, verdict ? phrase(verdict) : ''),
      ...drawChoices(payment, choose),
    ),
  );
}
