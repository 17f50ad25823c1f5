// The question before an action on one operation.
import { Failure, post } from './endpoint.js';
import { TEXTS } from './texts.js';
import { button, caller, explain, label, make, worded } from './view.js';

/** @import { Action, Entry } from './endpoint.js' */

/** What was typed for each step, which neither a refusal nor a look elsewhere must lose. @type {Map<string, string>} */
const drafts = new Map();

/** @param {string} text */
function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** The words for what it will do. @param {Entry} entry @param {Entry} target @param {Action} action */
export function will(entry, target, action) {
  const usual = `will.${label(target, action)}`;
  const name = target.undoesAfter?.includes(action) && `${usual}.undoes` in TEXTS ? `${usual}.undoes` : usual;
  return !entry.finishBy && entry.state === 'undoing' && target.step ? [name, 'byRetry'] : [name];
}

/**
 * Says what the action will do, and does it only once that is confirmed.
 * @param {HTMLElement} dialog
 * @param {Entry} entry
 * @param {Entry} target the operation itself, or one of its steps
 * @param {Action} action
 * @returns {Promise<'cancelled' | 'carriedOut' | Failure>} once there is no use in asking again as it stands
 */
export function ask(dialog, entry, target, action) {
  const takesResult = target.step && action === 'done' && target.hasResult !== false;
  const takesResponse = target.method && action === 'done';
  const draft = `${entry.record} ${target.step}`;
  const result = /** @type {HTMLTextAreaElement} */ (make('textarea', { id: 'result', rows: 5, spellcheck: false }));
  result.value = ((takesResult || takesResponse) && drafts.get(draft)) || '';
  result.oninput = () => drafts.set(draft, result.value);
  const status = /** @type {HTMLInputElement} */ (
    make('input', { id: 'response-status', inputMode: 'numeric', pattern: '(?!206|304)[2-5]\\d\\d' })
  );
  const sure = make('input', { id: 'sure', type: 'checkbox', required: true });
  const problem = make('p', { className: 'problem', role: 'alert' });
  const confirm = /** @type {HTMLButtonElement} */ (worded('button', 'confirm', { id: 'confirm', className: 'main' }));

  return new Promise((resolve) => {
    const cancel = /** @type {HTMLButtonElement} */ (button('cancel', () => resolve('cancelled')));

    /** @param {SubmitEvent} event */
    async function onsubmit(event) {
      event.preventDefault();
      const typed = result.value.trim() || undefined;
      if (typed && !isJson(typed)) return problem.replaceChildren(worded('b', 'notJson'));
      // Once the work has ended, nothing needs the result.
      if (!typed && target.hasResult && takesResult && !['done', 'diverged', 'kept_failure'].includes(entry.state)) {
        return problem.replaceChildren(worded('b', 'noResult'));
      }
      confirm.disabled = cancel.disabled = true;
      try {
        await post(target, action, { result: typed, status: status.value || undefined });
        resolve('carriedOut');
      } catch (failure) {
        if (failure instanceof Failure && (failure.leavesDoubt || failure.code === 'changed')) return resolve(failure);
        confirm.disabled = cancel.disabled = false;
        problem.replaceChildren(...explain(failure));
      }
    }

    const whose = [make('b', {}, entry.type ?? ''), ' ', caller(entry.caller), ' '];
    dialog.replaceChildren(
      make(
        'form',
        { onsubmit },
        worded('h2', label(target, action), { id: 'operation-title' }),
        make('p', {}, ...whose, make('code', {}, target.step ?? entry.key ?? '')),
        ...will(entry, target, action).map((words) => worded('p', words, { className: 'will' })),
        takesResult ? make('label', {}, worded('span', 'result'), result) : '',
        takesResponse ? make('label', {}, worded('span', 'status'), status) : '',
        takesResponse ? make('label', {}, worded('span', 'body'), result) : '',
        action === 'close_unsettled' ? make('label', { className: 'sure' }, sure, worded('span', 'sure')) : '',
        problem,
        make('p', { className: 'actions' }, cancel, confirm),
      ),
    );
    (takesResult ? result : cancel).focus();
  });
}
