// What is known of one operation: its facts, its steps and its history.
import { badge, button, caller, label, make, time, worded } from './view.js';

/** @import { Action, Entry, Happening } from './endpoint.js' */

/** @param {string} name @param {Node | string | number | undefined} value */
const fact = (name, value) =>
  value === undefined ? [] : [worded('dt', name), make('dd', {}, value instanceof Node ? value : String(value))];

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

/** @param {Entry} step @param {(step: Entry) => Node | string} drawActions */
function drawStep(step, drawActions) {
  const facts = [
    ...fact('began', when(step.startedAt)),
    ...fact('calls', step.attempt),
    ...fact('derivedKey', copyable(step.derivedKey)),
    ...fact('undoKey', copyable(step.undoKey)),
  ];
  const title = make('h4', {}, make('bdi', {}, step.step ?? ''), ' ', badge(step.state));
  return make('li', {}, title, make('dl', {}, ...facts), drawActions(step));
}

/** @param {Entry} entry */
function drawFacts(entry) {
  return make(
    'dl',
    {},
    ...fact('because', entry.because && worded('span', `because.${entry.because}`)),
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
    ...fact('failedStep', entry.failedStep),
    ...fact('rootCause', entry.rootCause),
    ...fact('ended', when(entry.endedAt)),
    ...fact('expires', when(entry.expiresAt)),
    // A provider was given a step's key and a backend the client's, so neither has seen this one.
    ...fact('derivedKey', entry.steps?.length || entry.method ? undefined : copyable(entry.derivedKey)),
    ...fact('record', entry.record ? make('code', {}, entry.record) : undefined),
  );
}

/** @param {Happening} happening */
function drawHappening({ at, event, what, times, step, by }) {
  const action = /** @type {Action} */ (what);
  const parts = [
    time(at),
    step ? make('bdi', {}, `${step}:`) : '',
    event !== 'acted' ? '' : by ? make('bdi', {}, by) : worded('span', 'someone'),
    worded('span', `event.${event}`),
    event === 'acted' ? worded('q', label({ record: '', state: '', step }, action)) : make('code', {}, what),
    times > 1 ? worded('span', 'times', {}, times) : '',
  ];
  return make('li', {}, ...parts.flatMap((part) => (part ? [part, ' '] : [])));
}

/** @param {Happening[]} history */
export const drawHistory = (history) => make('ol', { className: 'history' }, ...history.map(drawHappening));

/** @param {Entry} entry @param {(step: Entry) => Node | string} drawActions */
export const drawDetails = (entry, drawActions) => [
  drawFacts(entry),
  entry.steps?.length ? worded('h3', 'steps') : '',
  make('ol', { className: 'timeline' }, ...(entry.steps ?? []).map((step) => drawStep(step, drawActions))),
  entry.history ? worded('h3', 'history') : '',
  drawHistory(entry.history ?? []),
];

/** @param {Entry} story */
export const drawStory = (story) =>
  make(
    'div',
    { className: 'story' },
    make('h3', {}, worded('span', 'story'), ' ', badge(story.state)),
    ...drawDetails(story, () => ''),
  );
