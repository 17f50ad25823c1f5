// Words in the reader's language, and the elements that hold them.
import { Failure } from './endpoint.js';
import { TEXTS } from './texts.js';

let language = navigator.language.startsWith('zh') ? 1 : 0;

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

/** Says why a call failed, with the endpoint's own words after the page's. @param {unknown} failure */
export function explain(failure) {
  if (!(failure instanceof Failure)) throw failure;
  const text = `status${failure.status}`;
  return [worded('b', text in TEXTS ? text : 'statusOther', {}, failure.status), ' ', failure.message];
}
