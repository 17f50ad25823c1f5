// One operation: its timeline, the actions that fit, and the question before each.
import { find, post, WRITABLE } from './endpoint.js';
import { badge, button, byId, caller, explain, make, time, worded } from './view.js';

/** @import { Action, Entry } from './endpoint.js' */
/** @typedef {(before: Entry, now: Entry | null) => void} OnChange */

const ENDED = ['done', 'diverged', 'kept_failure', 'undone', 'cancelled'];
const dialog = /** @type {HTMLDialogElement} */ (byId('operation'));

/** @param {string} label @param {Node | string | number | undefined} value */
const fact = (label, value) =>
  value === undefined ? [] : [worded('dt', label), make('dd', {}, value instanceof Node ? value : String(value))];

/** @param {string | undefined} iso */
const when = (iso) => (iso ? time(iso) : undefined);

/** Pages that are served over plain HTTP have no clipboard, so the key is selected too. @param {string | undefined} key */
function copyable(key) {
  if (!key) return undefined;
  const text = make('code', {}, key);
  const copy = button('copy', async () => {
    getSelection()?.selectAllChildren(text);
    const copied = await navigator.clipboard?.writeText(key).then(
      () => true,
      () => false,
    );
    note.replaceChildren(worded('i', copied ? 'copied' : 'selected'));
  });
  const note = make('span', { role: 'status' });
  return make('span', { className: 'copyable' }, text, copy, note);
}

/** @param {Entry} entry @param {(target: Entry, action: Action) => void} choose */
function drawActions(entry, choose) {
  /** @type {Action[]} */
  const erasable = entry.key && !entry.step && ENDED.includes(entry.state) ? ['erase'] : [];
  const actions = WRITABLE ? [...(entry.actions ?? []), ...erasable] : [];
  const buttons = actions.map((action) => button(label(entry, action), () => choose(entry, action), action));
  return make('p', { className: 'actions' }, ...buttons);
}

/** @param {Entry} target @param {Action} action */
const label = (target, action) =>
  `${target.state === 'undo_in_doubt' ? 'undo' : target.step ? 'step' : 'do'}.${action}`;

/** @param {Entry} step @param {(target: Entry, action: Action) => void} choose */
function drawStep(step, choose) {
  const facts = [
    ...fact('began', when(step.startedAt)),
    ...fact('calls', step.attempt),
    ...fact('derivedKey', copyable(step.derivedKey)),
    ...fact('undoKey', copyable(step.undoKey)),
  ];
  const title = make('h4', {}, make('bdi', {}, step.step ?? ''), ' ', badge(step.state));
  return make('li', {}, title, make('dl', {}, ...facts), drawActions(step, choose));
}

/** @param {Entry} entry */
function drawFacts(entry) {
  return make(
    'dl',
    {},
    ...fact('caller', caller(entry.caller)),
    ...fact('key', make('code', {}, entry.key ?? '')),
    ...fact('step', entry.step),
    ...fact('request', entry.method && make('code', {}, `${entry.method} ${entry.path}`)),
    ...fact(
      'backend',
      entry.backend?.includes('_') || entry.backend === 'timeout'
        ? worded('span', `backend.${entry.backend}`)
        : entry.backend,
    ),
    ...fact('began', when(entry.startedAt)),
    ...fact('tries', entry.attempt),
    ...fact('nextTry', when(entry.nextTryAt)),
    ...fact('finishBy', when(entry.finishBy)),
    ...fact('cause', entry.cause && worded('span', `cause.${entry.cause}`)),
    ...fact('failure', entry.failure),
    ...fact('ended', when(entry.endedAt)),
    ...fact('expires', when(entry.expiresAt)),
    // A provider was given a step's key and a backend the client's, so neither has seen this one.
    ...fact('derivedKey', entry.steps?.length || entry.method ? undefined : copyable(entry.derivedKey)),
    ...fact('record', make('code', {}, entry.record)),
  );
}

/** @param {Entry} entry @param {OnChange} onChange @param {(Node | string)[]} [news] */
function draw(entry, onChange, news = []) {
  /** @param {Entry} target @param {Action} action */
  const choose = (target, action) => ask(entry, target, action, onChange);
  const title = make('h2', { id: 'operation-title', tabIndex: -1 }, entry.type ?? '', ' ', badge(entry.state));
  dialog.replaceChildren(
    make(
      'header',
      {},
      title,
      button('back', () => dialog.close()),
    ),
    make('p', { role: 'status', className: 'news' }, ...news),
    worded('p', `about.${entry.method && entry.state === 'in_doubt' ? 'forwarded' : entry.state}`),
    drawFacts(entry),
    entry.steps?.length ? worded('h3', 'steps') : '',
    make('ol', { className: 'timeline' }, ...(entry.steps ?? []).map((step) => drawStep(step, choose))),
    drawActions(entry, choose),
    WRITABLE ? '' : worded('p', 'readOnly'),
  );
  title.focus();
}

/** A late result is no operation's own record, so its key would lead to another. @param {Entry} entry */
const reread = async (entry) => (entry.state === 'late' || !entry.key ? null : find(entry));

/** @param {string} text */
function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * Says what the action will do, and does it only once that is confirmed.
 * @param {Entry} entry
 * @param {Entry} target the operation itself, or one of its steps
 * @param {Action} action
 * @param {OnChange} onChange
 */
function ask(entry, target, action, onChange) {
  const takesResult = target.step && action === 'done' && target.hasResult !== false;
  const result = /** @type {HTMLTextAreaElement} */ (make('textarea', { id: 'result', rows: 5, spellcheck: false }));
  const takesResponse = target.method && action === 'done';
  const status = /** @type {HTMLInputElement} */ (
    make('input', { id: 'response-status', inputMode: 'numeric', pattern: '[2-5]\\d\\d' })
  );
  const sure = make('input', { id: 'sure', type: 'checkbox', required: true });
  const problem = make('p', { className: 'problem', role: 'alert' });
  const confirm = /** @type {HTMLButtonElement} */ (worded('button', 'confirm', { id: 'confirm', className: 'main' }));
  const cancel = button('cancel', () => draw(entry, onChange));

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    const typed = result.value.trim() || undefined;
    if (typed && !isJson(typed)) return problem.replaceChildren(worded('b', 'notJson'));
    confirm.disabled = true;
    try {
      await post(target, action, { result: typed, status: status.value || undefined });
    } catch (failure) {
      confirm.disabled = false;
      return problem.replaceChildren(...explain(failure));
    }
    const now = await reread(entry).catch(() => null);
    onChange(entry, now);
    draw(now ?? { ...entry, state: 'settled', actions: [], steps: [] }, onChange, [worded('b', 'carriedOut')]);
  }

  dialog.replaceChildren(
    make(
      'form',
      { onsubmit },
      worded('h2', label(target, action), { id: 'operation-title' }),
      make(
        'p',
        {},
        make('b', {}, entry.type ?? ''),
        ' ',
        caller(entry.caller),
        ' ',
        make('code', {}, target.step ?? entry.key ?? ''),
      ),
      worded('p', `will.${label(target, action)}`, { className: 'will' }),
      takesResult ? make('label', {}, worded('span', 'result'), result) : '',
      takesResponse ? make('label', {}, worded('span', 'status'), status) : '',
      takesResponse ? make('label', {}, worded('span', 'body'), result) : '',
      action === 'close_unsettled' ? make('label', { className: 'sure' }, sure, worded('span', 'sure')) : '',
      problem,
      make('p', { className: 'actions' }, cancel, confirm),
    ),
  );
  (takesResult ? result : cancel).focus();
}

/** @param {Entry} listed @param {OnChange} onChange */
export async function open(listed, onChange) {
  dialog.onclose = () => (document.getElementById(`row-${listed.record}`) ?? byId('search')).focus();
  // The list may be minutes old.
  const [now, news] = await reread(listed).then(
    (found) => /** @type {const} */ ([found, []]),
    (failure) => /** @type {const} */ ([null, explain(failure)]),
  );
  dialog.showModal();
  draw(now ?? listed, onChange, [...news]);
  if (now) onChange(listed, now);
}
