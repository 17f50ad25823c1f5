// Words in the reader's language, and the elements that hold them.
import { Failure } from './endpoint.js';
import { TEXTS } from './texts.js';

/** @import { Action, Entry } from './endpoint.js' */

let language = (new URLSearchParams(location.search).get('lang') ?? navigator.language).startsWith('zh') ? 1 : 0;

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Strings among the children become text nodes, so a key or a name is never markup.
 * @param {string} tag
 * @param {object} properties
 * @param {...(Node | string)} children
 */
export function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** @param {HTMLElement} node */
function reword(node) {
  const { text = '', values = '[]' } = node.dataset;
  const parts = JSON.parse(values);
  node.textContent = (TEXTS[text]?.[language] ?? text).replace(/{(\d)}/g, (_, index) => parts[index].toLocaleString());
  return node;
}

/**
 * An element whose words follow the language switch.
 * @param {string} tag
 * @param {string} text its name in texts.js
 * @param {object} [properties]
 * @param {...(string | number)} values what stands for {0} and {1}
 */
export function worded(tag, text, properties = {}, ...values) {
  const node = make(tag, properties);
  Object.assign(node.dataset, { text, values: JSON.stringify(values) });
  return reword(node);
}

export function translate(switched = false) {
  language = switched ? 1 - language : language;
  document.documentElement.lang = language ? 'zh-CN' : 'en';
  for (const node of document.querySelectorAll('[data-text]')) reword(/** @type {HTMLElement} */ (node));
}

/** @param {string} text @param {() => unknown} onclick */
export const button = (text, onclick, className = '') => worded('button', text, { type: 'button', onclick, className });

/** @param {string} state */
export const badge = (state) => worded('span', state, { className: `badge ${state}` });

/** In the reader's own time zone, which it names. @param {string} iso */
export const time = (iso) =>
  make('time', { dateTime: iso }, new Date(iso).toLocaleString('sv', { timeZoneName: 'shortOffset' }));

/** @param {string | undefined} name */
export const caller = (name) => (name ? make('bdi', {}, name) : worded('i', name === '' ? 'anonymous' : 'unknown'));

/** Says why a call failed. The endpoint's own words are in English, and only for what the page has none for. @param {unknown} failure */
export function explain(failure) {
  if (!(failure instanceof Failure)) throw failure;
  if (`code.${failure.code}` in TEXTS) return [worded('b', `code.${failure.code}`)];
  const text = `status${failure.status}`;
  const detail = make('span', { lang: 'en' }, failure.message);
  return [worded('b', text in TEXTS ? text : 'statusOther', {}, failure.status), ' ', detail];
}

/** The same for an action, which may have been carried out though no yes has come. @param {unknown} failure */
export const explainAction = (failure) =>
  failure instanceof Failure && failure.leavesDoubt ? [worded('b', 'code.outcome_unknown')] : explain(failure);

/** Draws anew, and leaves the focus on the element of the same id. @param {() => void} draw */
export function keepingFocus(draw) {
  const focused = document.activeElement?.id;
  draw();
  if (focused) document.getElementById(focused)?.focus();
}

/** The name of the words for an action. @param {Entry} target @param {Action} action */
export const label = (target, action) =>
  `${target.state === 'undo_in_doubt' ? 'undo' : target.step ? 'step' : 'do'}.${action}`;

/** @param {Entry} entry */
export const summary = (entry) => [
  make('b', {}, entry.type ?? ''),
  caller(entry.caller),
  make('code', {}, entry.key ?? entry.record),
];

/** @param {number} millis */
export const pause = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

/** Each opening has a dialog of its own, so that nothing late is drawn into the next. @param {string} opener the id that gets the focus back */
export function openDialog(opener) {
  const dialog = /** @type {HTMLDialogElement} */ (make('dialog', { id: 'operation' }));
  const closing = new AbortController();
  dialog.setAttribute('aria-labelledby', 'operation-title');
  dialog.onclose = () => {
    closing.abort();
    dialog.remove();
    (document.getElementById(opener) ?? byId('search')).focus();
  };
  document.body.append(dialog);
  dialog.showModal();
  return { dialog, closed: closing.signal };
}
