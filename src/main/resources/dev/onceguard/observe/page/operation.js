// One operation, which is followed for as long as it is open, with the actions that fit.
import { drawDetails, drawHistory, drawStory } from './details.js';
import { Failure, look, WRITABLE } from './endpoint.js';
import { ask } from './question.js';
import { badge, button, explain, explainAction, keepingFocus, label, make, openDialog, pause, worded } from './view.js';

/** @import { Action, Entry } from './endpoint.js' */
/** @typedef {(before: Entry, now: Entry) => void} OnChange */

const ENDED = ['done', 'diverged', 'kept_failure', 'undone', 'cancelled', 'freed'];

/** @param {Entry} entry @param {(target: Entry, action: Action) => void} choose */
function drawActions(entry, choose) {
  /** @type {Action[]} */
  const erasable = entry.key && !entry.step && ENDED.includes(entry.state) ? ['erase'] : [];
  const buttons = [...(entry.actions ?? []), ...erasable].map((action) =>
    Object.assign(
      button(label(entry, action), () => choose(entry, action), action),
      { id: `${action}-${entry.derivedKey}` },
    ),
  );
  return make('p', { className: 'actions' }, ...buttons);
}

/** What would show a change. The times that are reckoned from now differ a little at each look. @param {Entry} entry */
const looks = (entry) => JSON.stringify({ ...entry, expiresAt: 0, nextTryAt: 0, endedAt: 0 });

/** @param {Entry} listed @param {OnChange} onChange */
export async function open(listed, onChange) {
  const { dialog, closed } = openDialog(`row-${listed.record}${listed.endedAt ?? ''}`);
  const news = make('div', { role: 'status', className: 'news' });
  let entry = listed;
  /** Why the last look failed. Nothing is offered on what may be out of date. @type {unknown} */
  let trouble = null;
  let asking = false;
  let shown = '';
  let newest = 0;

  /** @param {Entry} target @param {Action} action */
  async function choose(target, action) {
    asking = true;
    const outcome = await ask(dialog, entry, target, action);
    if (outcome instanceof Failure) news.replaceChildren(...explainAction(outcome), drawHistory(outcome.history));
    else news.replaceChildren(outcome === 'carriedOut' ? worded('b', outcome) : '');
    asking = false;
    shown = '';
    await refresh();
  }

  function draw() {
    /** @param {Entry} target */
    const actions = (target) => (WRITABLE && !trouble ? drawActions(target, choose) : '');
    const title = make('h2', { id: 'operation-title', tabIndex: -1 }, entry.type ?? '', ' ', badge(entry.state));
    const back = button('back', () => dialog.close());
    dialog.replaceChildren(
      make('header', {}, title, Object.assign(back, { id: 'back' })),
      news,
      trouble ? make('p', { className: 'problem' }, ...explain(trouble), ' ', worded('b', 'stale')) : '',
      worded('p', `about.${entry.method && entry.state === 'in_doubt' ? 'forwarded' : entry.state}`),
      ...drawDetails(entry, actions),
      actions(entry),
      WRITABLE ? '' : worded('p', 'readOnly'),
      ...(entry.stories ?? []).toReversed().map(drawStory),
    );
    title.focus({ preventScroll: true });
  }

  async function refresh() {
    const own = ++newest;
    const [now, failure] = await look(listed).then(
      (found) => /** @type {const} */ ([found, null]),
      (thrown) => /** @type {const} */ ([entry, thrown]),
    );
    if (own !== newest || asking || closed.aborted) return;
    [entry, trouble] = [now, failure];
    if (shown === looks(entry) + trouble) return;
    shown = looks(entry) + trouble;
    keepingFocus(draw);
    if (!trouble) onChange(listed, entry);
  }

  while (!closed.aborted) {
    if (!asking) await refresh();
    await pause(1000);
  }
}
