// Draws the results of a race: a chart of all strategies, and a timeline for each.
import { byId, element } from './dom.js';
import { phrase } from './language.js';
import { reach } from './strategies.js';

/** @import { Entrant } from './strategies.js' */
/**
 * @typedef {object} Report
 * @property {string} strategy
 * @property {number} tokens
 * @property {number} requests
 * @property {number} duplicateExecutions
 * @property {number} elapsedMillis
 * @property {number} throughput
 * @property {number} p99Millis
 * @property {{ token: string, startMillis: number, endMillis: number, outcome: string }[]} attempts
 */
/** @typedef {Entrant & { report?: Report }} Result A strategy that was skipped or ran out of time has no report. */

// Later marks are drawn over earlier ones, so a second run is never hidden.
const LAYERS = ['rejected', 'executed', 'duplicate_execution'];

/**
 * @param {Report} report
 * @param {Report[]} all
 * @param {'throughput' | 'duplicateExecutions'} member
 * @param {HTMLElement} label
 */
function bar(report, all, member, label) {
  const fill = element('div', { className: `bar ${member}` });
  fill.style.width = `${(100 * report[member]) / Math.max(1, ...all.map((each) => each[member]))}%`;
  return element('div', {}, label, fill);
}

/**
 * @param {Result} result
 * @param {Report[]} all
 */
function row({ strategy, store, fits, report }, all) {
  const where = phrase(
    store.inProcess ? 'inProcess' : 'onServer',
    { store: store.name },
    store.inProcess ? 'note' : 'soft',
  );
  const head = element('div', {}, element('b', {}, strategy), ' ', where, reach(strategy));
  if (!report) return element('div', {}, head, phrase(fits ? 'race_timed_out' : 'skipped', {}, 'note'));
  const { throughput, p99Millis, duplicateExecutions: count } = report;
  return element(
    'div',
    {},
    head,
    bar(report, all, 'throughput', phrase('perSecond', { throughput, p99: p99Millis.toFixed(1) })),
    bar(report, all, 'duplicateExecutions', phrase('secondRuns', { count }, count ? 'bad' : '')),
  );
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function shape(tag, attributes) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  return node;
}

/**
 * Its axes cover what is drawn, which may be only the first part of the race.
 * @param {Report} report
 */
function timeline({ strategy, tokens, requests, elapsedMillis, attempts }) {
  const rows = [...new Set(attempts.map((attempt) => attempt.token))];
  const last = Math.max(1, ...attempts.map((attempt) => attempt.endMillis));
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(last)) - 1);
  const end = Math.ceil(last / unit) * unit;
  const viewBox = `0 0 ${end} ${rows.length}`;
  const picture = shape('svg', { viewBox, preserveAspectRatio: 'none', 'aria-hidden': 'true' });
  picture.append(shape('line', { x1: end / 2, x2: end / 2, y1: 0, y2: rows.length }));
  for (const layer of LAYERS) {
    for (const { token, startMillis, endMillis } of attempts.filter(({ outcome }) => outcome === layer)) {
      const width = Math.max(endMillis - startMillis, end / 150);
      picture.append(shape('rect', { class: layer, x: startMillis, y: rows.indexOf(token), width, height: 0.9 }));
    }
  }
  return element(
    'figure',
    {},
    element(
      'figcaption',
      {},
      element('b', {}, strategy),
      phrase('totals', { tokens, requests, millis: elapsedMillis }, 'small'),
      attempts.length < requests ? phrase('partDrawn', { count: attempts.length }, 'small note') : '',
    ),
    picture,
    element('div', { className: 'axis' }, ...[0, end / 2, end].map((millis) => phrase('millis', { millis }))),
  );
}

/** @param {Result[]} results */
export function drawResults(results) {
  const reports = results.flatMap(({ report }) => report ?? []);
  byId('results').hidden = results.length === 0;
  byId('in-process').hidden = !results.some(({ store }) => store.inProcess);
  byId('chart').replaceChildren(...results.map((result) => row(result, reports)));
  byId('timelines').replaceChildren(...reports.map(timeline));
}
