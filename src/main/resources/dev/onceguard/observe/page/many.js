// One action on many operations: what fits, the question, and then each one's outcome.
import { look, postAll } from './endpoint.js';
import { will } from './question.js';
import { badge, button, explainAction, label, make, openDialog, pause, summary, worded } from './view.js';

/** @import { Action, Entry } from './endpoint.js' */
/** @import { OnChange } from './operation.js' */
/** @typedef {{ action: Action, name: string, step: string, words: string[], items: { entry: Entry, target: Entry }[] }} Offer */

const AT_A_TIME = 10;
const OPEN_STEPS = ['in_doubt', 'lapsed', 'undo_in_doubt'];

/** A result differs for each, and a correction or a step that is forgotten deserves a look. @param {Entry} target @param {Action} action */
const needsNoLook = (target, action) =>
  action !== 'close_unsettled' &&
  (!target.step ||
    action === 'undone' ||
    (OPEN_STEPS.includes(target.state) && !(action === 'done' && target.hasResult)));

/** The actions by what they will do, each with the operations that it fits. @param {Entry[]} entries */
function offers(entries) {
  /** @type {Map<string, Offer>} */
  const all = new Map();
  for (const entry of entries) {
    // An action makes the ids of the operation's other steps stale, so only one step of each is offered.
    const step = entry.steps?.find((each) => each.actions?.some((action) => needsNoLook(each, action)));
    for (const target of step ? [entry, step] : [entry]) {
      for (const action of (target.actions ?? []).filter((each) => needsNoLook(target, each))) {
        const words = will(entry, target, action);
        const kind = JSON.stringify([words, target.step]);
        const offer = all.get(kind) ?? {
          action,
          name: label(target, action),
          step: target.step ?? '',
          words,
          items: [],
        };
        offer.items.push({ entry, target });
        all.set(kind, offer);
      }
    }
  }
  return [...all.values()];
}

/** @param {HTMLElement} dialog @param {AbortSignal} closed @param {Offer} offer @param {OnChange} onChange */
async function carryOut(dialog, closed, { action, items }, onChange) {
  const rows = items.map(({ entry, target }) => {
    const [told, state] = [make('span', {}, worded('i', 'notSent')), make('span', {})];
    const parts = [...summary(entry), told, state].flatMap((part) => [part, ' ']);
    return { entry, target, told, state, item: make('li', {}, ...parts) };
  });
  const progress = make('p', { id: 'progress', role: 'status' });
  let stopped = false;
  const stop = button('stop', () => {
    stopped = true;
  });
  dialog
    .querySelector('form')
    ?.replaceWith(
      make('p', { className: 'actions' }, progress, stop),
      make('ol', { className: 'outcomes' }, ...rows.map((row) => row.item)),
    );
  stop.focus();
  let [sent, carriedOut] = [0, 0];
  while (sent < rows.length && !stopped && !closed.aborted) {
    const some = rows.slice(sent, sent + AT_A_TIME);
    const targets = some.map((row) => row.target);
    for (const row of some) row.told.replaceChildren('…');
    const failures = await postAll(targets, action).catch((failure) => some.map(() => failure));
    for (const [i, row] of some.entries()) {
      row.told.replaceChildren(...(failures[i] ? explainAction(failures[i]) : [worded('b', 'sent')]));
    }
    sent += some.length;
    carriedOut += failures.filter((failure) => !failure).length;
    progress.replaceChildren(worded('span', 'progress', {}, sent, rows.length, carriedOut));
    // Whatever has stopped these would stop the rest.
    stopped ||= failures.every((failure) => failure && failure.status !== 409);
  }
  stop.remove();

  for (let open = rows.slice(0, sent); open.length && !closed.aborted; await pause(1000)) {
    const next = [];
    for (const row of open) {
      if (closed.aborted) return;
      const now = await look(row.entry).catch(() => null);
      row.state.replaceChildren(now ? badge(now.state) : '');
      if (now) onChange(row.entry, now);
      if (!now || now.needsPerson !== undefined) next.push(row);
    }
    open = next;
  }
}

/** @param {Entry[]} entries @param {OnChange} onChange */
export function actOn(entries, onChange) {
  const { dialog, closed } = openDialog('search');
  const title = worded('h2', 'many', { id: 'operation-title', tabIndex: -1 }, entries.length);
  const header = make(
    'header',
    {},
    title,
    button('back', () => dialog.close()),
  );

  /** @param {Offer} offer */
  function confirm(offer) {
    /** @param {SubmitEvent} event */
    const onsubmit = (event) => {
      event.preventDefault();
      carryOut(dialog, closed, offer, onChange);
    };
    const cancel = button('cancel', choose);
    dialog.replaceChildren(
      header,
      make('h3', {}, worded('span', offer.name), ' ', make('code', {}, offer.step)),
      make(
        'form',
        { onsubmit },
        worded('p', 'willMany', { className: 'count' }, offer.items.length, entries.length),
        ...offer.words.map((words) => worded('p', words, { className: 'will' })),
        make('p', { className: 'actions' }, cancel, worded('button', 'confirm', { id: 'confirm', className: 'main' })),
      ),
    );
    cancel.focus();
  }

  function choose() {
    const lines = offers(entries).map((offer) =>
      make(
        'p',
        { className: 'actions' },
        button(offer.name, () => confirm(offer), offer.action),
        make('code', {}, offer.step),
        worded('span', 'fits', {}, offer.items.length),
      ),
    );
    dialog.replaceChildren(header, ...(lines.length ? lines : [worded('p', 'nothingFits')]));
    title.focus();
  }

  choose();
}
