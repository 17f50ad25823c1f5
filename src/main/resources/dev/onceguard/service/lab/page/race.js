import { element, get, phrase, text } from './texts.js';

const REACH = {
  unguarded: 'never',
  synchronized: 'oneInstance',
  'token-lock': 'everywhere',
  'business-lock': 'everywhere',
  lua: 'everywhere',
  'unique-index': 'everywhere',
  'row-lock': 'everywhere',
  'check-then-insert': 'oneInstance',
};
// Later marks are drawn over earlier ones, so a second run is never hidden.
const LAYERS = ['rejected', 'executed', 'duplicate_execution'];

const [form, strategies, start, progress, stage, error, results, chart, timelines] =
  ['race', 'strategies', 'start', 'progress', 'stage', 'race-error', 'results', 'chart', 'timelines'].map((id) => document.getElementById(id));

strategies.append(...Object.entries(REACH).map(([name, reach]) => element('label', {},
  element('input', { type: 'checkbox', name: 'strategy', value: name, checked: true }), ' ', element('b', {}, name),
  phrase(name, 'small'), phrase(reach, 'small', { className: reach === 'everywhere' ? '' : 'bad' }))));

function bar(value, most, className, ...label) {
  const fill = element('div', { className: 'bar' });
  fill.style.width = `${(100 * value) / Math.max(most, 1)}%`;
  return element('div', { className }, `${value.toLocaleString('en')} `, ...label, fill);
}

function drawChart(reports) {
  const most = (member) => Math.max(...reports.map((report) => report[member]));
  chart.replaceChildren(...reports.map((report) => element('div', {},
    element('b', {}, report.strategy),
    bar(report.throughput, most('throughput'), '', phrase('perSecond'), ` · p99 ${report.p99Millis.toFixed(1)} ms`),
    bar(report.duplicateExecutions, most('duplicateExecutions'), report.duplicateExecutions ? 'bad' : '', phrase('secondRuns')))));
}

function shape(tag, attributes) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  return node;
}

function timeline({ strategy, attempts, duplicateExecutions }) {
  const rows = [...new Set(attempts.map((attempt) => attempt.token))];
  const end = Math.max(...attempts.map((attempt) => attempt.endMillis), 0.001);
  const picture = shape('svg', {
    viewBox: `0 0 ${end} ${rows.length}`, preserveAspectRatio: 'none', role: 'img',
    'aria-label': `${strategy}: ${duplicateExecutions} ${text('secondRuns')}`,
  });
  picture.append(...LAYERS.flatMap((layer) => attempts.filter((attempt) => attempt.outcome === layer)).map((attempt) => shape('rect', {
    class: attempt.outcome, x: attempt.startMillis, y: rows.indexOf(attempt.token),
    width: Math.max(attempt.endMillis - attempt.startMillis, end / 150), height: 0.9,
  })));
  return element('figure', {}, element('figcaption', {}, element('b', {}, strategy), ` ${Math.round(end)} ms, ${rows.length} `, phrase('shown')), picture);
}

async function race() {
  const query = new URLSearchParams(new FormData(form));
  const chosen = query.getAll('strategy');
  if (!chosen.length) throw new Error(text('chooseOne'));
  const reports = [];
  Object.assign(progress, { hidden: false, max: chosen.length, value: 0 });
  results.hidden = true;
  timelines.replaceChildren();
  for (const strategy of chosen) {
    stage.replaceChildren(phrase('running'), ` ${strategy} (${reports.length + 1}/${chosen.length})`);
    query.set('strategy', strategy);
    reports.push(await get(`idempotent/testInterface2?${query}`));
    progress.value = reports.length;
    results.hidden = false;
    drawChart(reports);
    timelines.append(timeline(reports.at(-1)));
  }
  stage.replaceChildren(phrase('finished'));
}

form.addEventListener('submit', async (event) => {
  event.preventDefault();
  // A disabled button would lose the keyboard's focus.
  if (start.ariaDisabled === 'true') return;
  start.ariaDisabled = 'true';
  error.textContent = '';
  try {
    await race();
  } catch (failure) {
    error.textContent = failure.message;
    stage.replaceChildren();
  }
  start.ariaDisabled = 'false';
});
