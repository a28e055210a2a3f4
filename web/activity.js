// The live view of the server. It asks only while it can be seen, so an idle server stays asleep.

import {changePowerMode, fetchStatus, KeyRefused} from './api.js';
import {byId, describe, element, find} from './dom.js';
import {bytes, count, percent, rate} from './format.js';

/** @typedef {import('./api.js').Status} Status */

const POLL_MS = 1000;
const CHART_SAMPLES = 60;

// A total grows only when a step ends, and a step that reads a prompt takes up to three seconds.
const AVERAGED_SAMPLES = 6;

const panel = byId('activity');
const toggle = byId('toggle-activity');
const problem = byId('activity-error');
const powerMode = find('power-mode', HTMLSelectElement);
let isPolling = false;

/** The rate at which one of the server's totals grows. */
class Meter {
  /** @type {number[]} */
  rates = Array(CHART_SAMPLES).fill(0);
  /** @type {{total: number, time: number}[]} */
  recent = [];

  /** @param {string} name */
  constructor(name) {
    this.label = byId(`${name}-rate`);
    this.chart = find(`${name}-chart`, SVGPolygonElement);
  }

  /** @param {number} total */
  add(total) {
    const time = performance.now();
    const [oldest] = this.recent;
    const growth = oldest ? 1000 * (total - oldest.total) / (time - oldest.time) : 0;
    const latest = Math.max(growth, 0);  // a restarted server counts from zero
    this.recent = [...this.recent, {total, time}].slice(-AVERAGED_SAMPLES);
    this.rates = [...this.rates.slice(1), latest];
    const peak = Math.max(...this.rates, 1);
    const points = this.rates.map((value, index) => {
      return `${100 * index / (CHART_SAMPLES - 1)},${100 - 90 * value / peak}`;
    });
    this.chart.setAttribute('points', `0,100 ${points.join(' ')} 100,100`);
    this.label.textContent = rate(latest);
  }
}

/**
 * @param {string} id
 * @param {[string, string][]} rows
 */
function showRows(id, rows) {
  const pairs = rows.map(([name, value]) => [element('dt', {}, name), element('dd', {}, value)]);
  byId(id).replaceChildren(...pairs.flat());
}

/**
 * @param {string} id
 * @param {number[]} parts
 * @param {number} whole
 */
function showBar(id, parts, whole) {
  byId(id).querySelectorAll('span').forEach((span, index) => {
    span.style.width = `${100 * parts[index] / Math.max(whole, 1)}%`;
  });
}

/** @param {Status['memory']} memory */
function showMemory({budget, weights, active, cached}) {
  byId('memory-total').textContent = `${bytes(weights + active + cached)} of ${bytes(budget)}`;
  showBar('memory-bar', [weights, active, cached], budget);
  showRows('memory', [
    ['Weights', bytes(weights)],
    ['Running requests', bytes(active)],
    ['Cache', bytes(cached)],
  ]);
}

/** @param {Status['tokens']} tokens */
function showTokens({prompt_computed, prompt_reused, generated, drafted, accepted}) {
  const prompt = prompt_computed + prompt_reused;
  byId('cache-share').textContent = `${percent(prompt_reused, prompt)} reused`;
  showBar('cache-bar', [prompt_reused], prompt);
  showRows('cache', [
    ['Tokens reused', count(prompt_reused)],
    ['Tokens computed', count(prompt_computed)],
  ]);
  showRows('output', [
    ['Tokens generated', count(generated)],
    ['Drafts accepted', drafted > 0 ? percent(accepted, drafted) : '–'],
  ]);
}

/** @param {Status['power']} power */
function showPower({settings, summary}) {
  if (document.activeElement !== powerMode) {
    powerMode.value = settings.mode;
  }
  showRows('power', summary.map(([name, text]) => [name[0].toUpperCase() + name.slice(1), text]));
}

/** @param {unknown} error */
function showProblem(error) {
  problem.textContent = describe(error);
  problem.hidden = false;
}

/** @param {Status} status */
function showStatus({models, requests, memory, tokens, power}) {
  showPower(power);
  showMemory(memory);
  showTokens(tokens);
  showRows('requests', [
    ['Running', count(requests.running)],
    ['Waiting', count(requests.waiting)],
    ['Finished', count(requests.finished)],
  ]);
  const loaded = models.map((model) => {
    const details = `${bytes(model.bytes)} · context of ${count(model.context)}`;
    return element('li', {}, model.name, element('small', {}, details));
  });
  byId('loaded').replaceChildren(...loaded);
}

async function poll() {
  if (isPolling) {
    return;
  }
  isPolling = true;
  const generating = new Meter('generating');
  const reading = new Meter('reading');
  while (!panel.hidden && !document.hidden) {
    try {
      const status = await fetchStatus();
      generating.add(status.tokens.generated);
      reading.add(status.tokens.prompt_computed);
      showStatus(status);
      problem.hidden = true;
    } catch (error) {
      showProblem(error);
      if (error instanceof KeyRefused) {
        break;
      }
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  isPolling = false;
}

/** @param {boolean} isOpen */
function setOpen(isOpen) {
  panel.hidden = !isOpen;
  toggle.ariaExpanded = String(isOpen);
  (isOpen ? byId('close-activity') : toggle).focus();
  poll();
}

export function startActivity() {
  toggle.onclick = () => setOpen(panel.hidden);
  byId('close-activity').onclick = () => setOpen(false);
  powerMode.onchange = () => changePowerMode(powerMode.value).catch(showProblem);
  panel.onkeydown = (event) => {
    if (event.key === 'Escape') {
      event.stopPropagation();
      setOpen(false);
    }
  };
  document.addEventListener('visibilitychange', poll);
}
